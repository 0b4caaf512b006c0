"""Which tables each command of `cqbench suites` stores. `queries/suites/tables/` declares them."""

PER_JOB = {
    "faithfulness": ("rollouts", "faithfulness"),
    "correctness": ("correctness",),
    "agreement": ("agreement_runs", "agreement_tests"),
}
