import functools
from typing import TYPE_CHECKING, Any

import click

from cqbench.cli import asking, demo, options

if TYPE_CHECKING:
    from cqbench.engine.jobs import Resources
    from cqbench.generation.endpoint import Endpoint
    from cqbench.generation.sampling import Sampling

_problems = click.option(
    "--problems",
    metavar="FILE",
    default="ds1000",
    show_default=True,
    help="A file in DS-1000's format, `ds1000` once fetched, or `example`.",
)
_role = click.option(
    "--role",
    type=click.Choice(["solutions", "tests"]),
    default="solutions",
    show_default=True,
    help="What the model is to write.",
)


def _timeout(default: float, each: str) -> options.Decorator:
    return click.option(
        "--timeout",
        metavar="SECONDS",
        default=default,
        show_default=True,
        help=f"The time limit for each {each}.",
    )


def _at_most(things: str) -> options.Decorator:
    return click.option(
        f"--max-{things}",
        type=click.IntRange(min=1),
        metavar="N",
        help=f"Draw at most N {things} for each problem.  [default: all]",
    )


def _submittable(judge: options.Command) -> options.Command:
    """Given the address of a Jobs API, the command runs there."""

    @options.variables
    @functools.wraps(judge)
    def run(inputs: tuple[str, ...], variables: tuple[str, ...], **settings: Any) -> Any:
        address = settings["resources"].address or ""
        if not address.startswith(("http://", "https://")):
            return judge(inputs, **settings)
        from cqbench.submission.packing import pack_suites
        from cqbench.submission.submit import submit

        return submit(address, pack_suites(judge.__name__, inputs, options.by_flag()), variables)

    return options.resources(run)


@click.group("suites")
def command() -> None:
    """Judge test suites and solutions on DS-1000.

    These commands run model-written code, in a sandbox. New here? Run `cqbench suites demo`.
    ROLLOUTS and SOLUTIONS are files, folders or NAME=PATH.
    """


@command.command("generate")
@_problems
@_role
@asking.endpoint
@asking.sampling
@asking.answers
@options.resources
def generate_answers(
    problems: str,
    role: str,
    endpoint: "Endpoint",
    sampling: "Sampling",
    output: str,
    store: str | None,
    name: str | None,
    **judging: Any,
) -> None:
    """Ask a model's server for solutions or test suites, and judge them.

    Each answer is saved as it comes, and the same command asks only for those that are missing.
    With --store, solutions then go through `correctness`, and suites through `faithfulness`.
    """
    import cqbench
    from cqbench.generation.generate import generate
    from cqbench.suites.problems import Problems
    from cqbench.suites.prompts import problem_prompts
    from cqbench.suites.report.console import print_correctness, print_faithfulness
    from cqbench.suites.storing import CommandOptions

    of_tests = role == "tests"
    prompts = problem_prompts(Problems.find(problems), of_tests=of_tests)
    if store is None:
        return generate(prompts, sampling, endpoint, output)
    CommandOptions.of(store, problems, **judging)  # checked now, before any answer is paid for
    generate(prompts, sampling, endpoint, output)
    judge = cqbench.judge_faithfulness if of_tests else cqbench.judge_correctness
    with judge({name or sampling.model: output}, problems=problems, store=store, **judging) as done:
        return (print_faithfulness if of_tests else print_correctness)(done)


@command.command("prompts")
@_problems
@_role
@asking.sampling
@asking.batch()
def write_prompts(problems: str, role: str, **settings: Any) -> None:
    """Write a batch of requests for solutions or test suites.

    `correctness` or `faithfulness` reads the batch's results as they are.
    """
    from cqbench.suites.problems import Problems
    from cqbench.suites.prompts import problem_prompts

    prompts = problem_prompts(Problems.find(problems), of_tests=role == "tests")
    judge = "suites faithfulness" if role == "tests" else "suites correctness"
    asking.write_batch(prompts, judge, f"--problems {problems}", **settings)


@command.command("parse")
@click.argument("rollouts", nargs=-1, required=True)
@click.option(
    "--output-dir",
    metavar="FOLDER",
    required=True,
    help="The folder in which to write `rollouts/`.",
)
@click.option(
    "--problems",
    metavar="FILE",
    help="Check ids against these problems, and fill in `library` and `perturbation_type`.",
)
@options.overwrite
@options.sweep_columns
def parse(rollouts: tuple[str, ...], **settings: Any) -> None:
    """Take the suites out of raw replies, into the data set's layout."""
    from cqbench.suites.parsing import parse_suites
    from cqbench.suites.report.console import print_parsed

    print_parsed(parse_suites(rollouts, **settings))


@command.command("faithfulness")
@click.argument("inputs", metavar="ROLLOUTS...", nargs=-1, required=True)
@_problems
@options.store
@click.option(
    "--output-dir",
    metavar="FOLDER",
    help="The folder in which to write `faithfulness/`.  [default: the store]",
)
@_timeout(10.0, "test")
@options.overwrite_models
@options.sweep_columns
@_submittable
def faithfulness(rollouts: tuple[str, ...], **settings: Any) -> None:
    """Run each test against the reference solution."""
    from cqbench.suites.faithfulness import judge_faithfulness
    from cqbench.suites.report.console import print_faithfulness

    with judge_faithfulness(rollouts, **settings) as store:
        print_faithfulness(store)


@command.command("import")
@click.argument("files", nargs=-1, required=True)
@_problems
@options.store
@options.overwrite_models
def load(files: tuple[str, ...], **settings: Any) -> None:
    """Load published verdicts into a store, without running anything.

    FILES are verdict files and, for the parse rate, their rollouts; or the data set's folder.
    """
    from cqbench.suites.importing import import_verdicts
    from cqbench.suites.report.console import print_faithfulness

    with import_verdicts(files, **settings) as store:
        print_faithfulness(store)


@command.command("correctness")
@click.argument("inputs", metavar="SOLUTIONS...", nargs=-1, required=True)
@_problems
@options.store
@_timeout(120.0, "solution")
@options.overwrite_models
@options.sweep_columns
@_submittable
def correctness(solutions: tuple[str, ...], **settings: Any) -> None:
    """Run solutions against the problems' own tests, for pass@k."""
    from cqbench.suites.correctness import judge_correctness
    from cqbench.suites.report.console import print_correctness

    with judge_correctness(solutions, **settings) as store:
        print_correctness(store)


@command.command("agreement")
@click.argument("inputs", metavar="SOLUTIONS...", nargs=-1, required=True)
@click.option(
    "--suites",
    metavar="ROLLOUTS",
    multiple=True,
    required=True,
    help="The rollouts with the test suites; may be repeated.",
)
@_problems
@options.store
@_at_most("solutions")
@_at_most("suites")
@click.option(
    "--seed",
    metavar="N",
    default=0,
    show_default=True,
    help="Seeds the draws of --max-solutions and --max-suites.",
)
@_timeout(10.0, "test")
@options.overwrite_models
@options.sweep_columns
@_submittable
def agreement(solutions: tuple[str, ...], **settings: Any) -> None:
    """Run solutions against suites, and pick the one that they agree on."""
    from cqbench.suites.agreement import judge_agreement
    from cqbench.suites.report.console import print_agreement

    with judge_agreement(solutions, **settings) as store:
        print_agreement(store)


@command.command("demo")
@demo.folder_option("cqbench-suites-demo")
@options.resources
def run_demo(output_dir: str, resources: "Resources") -> None:
    """Judge the example's suites and solutions, and write a report."""
    import cqbench
    from cqbench.suites.problems import EXAMPLE
    from cqbench.suites.report.console import print_everything

    rollouts, solutions = EXAMPLE / "rollouts", EXAMPLE / "solutions"
    common: dict[str, Any] = {
        "problems": EXAMPLE / "problems.jsonl",
        "store": f"{output_dir}/store",
        "resources": resources,
    }
    cqbench.judge_faithfulness(rollouts, **common).close()
    cqbench.judge_correctness(solutions, **common).close()
    with cqbench.judge_agreement(solutions, suites=rollouts, **common) as judged:
        print_everything(judged)
        demo.finish(judged, output_dir, "FROM faithfulness WHERE NOT ref_pass LIMIT 5")
