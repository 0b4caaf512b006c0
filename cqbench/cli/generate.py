from typing import TYPE_CHECKING, Any

import click

from cqbench.cli import asking, options

if TYPE_CHECKING:
    from cqbench.generation.endpoint import Endpoint
    from cqbench.generation.sampling import Sampling


@click.command("generate")
@options.benchmark
@asking.languages
@asking.endpoint
@asking.sampling
@asking.answers
@options.method
@options.resources
def command(
    benchmark: str,
    languages: tuple[str, ...],
    endpoint: "Endpoint",
    sampling: "Sampling",
    output: str,
    store: str | None,
    name: str | None,
    **scoring: Any,
) -> None:
    """Ask a model's server for answers, and score them.

    Each answer is saved as it comes, and the same command asks only for those that are missing.
    With --store, the answers are swept at the end; the options from --protocol on are for that.
    """
    from cqbench.benchmarks.prompts import benchmark_prompts
    from cqbench.generation.generate import generate
    from cqbench.scoring.benchmark import Benchmark

    prompts = benchmark_prompts(Benchmark.find(benchmark), languages)
    if store is None:
        return generate(prompts, sampling, endpoint, output)

    from cqbench.core.locations import Location
    from cqbench.scoring.report.console import print_leaderboard
    from cqbench.scoring.storing import section_for
    from cqbench.scoring.sweep import sweep
    from cqbench.scoring.testing import require_runnable
    from cqbench.store.transaction import check_store

    location = Location.of(store)  # checked now, before any answer is paid for
    section_for(location, check_store(location), Benchmark.find(benchmark))
    if scoring["method"].run_tests:
        require_runnable(Benchmark.find(benchmark), scoring["resources"])
    generate(prompts, sampling, endpoint, output)
    answers = {name or sampling.model: output}
    with sweep(answers, benchmark=benchmark, store=store, languages=languages, **scoring) as scored:
        return print_leaderboard(scored)
