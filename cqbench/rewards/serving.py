"""`cqbench serve`: warm analyzers behind HTTP, for many trainer processes to share."""

import os

from cqbench.core.errors import InputError
from cqbench.engine.jobs import Resources
from cqbench.rewards.messages import MAX_BODY_BYTES
from cqbench.rewards.routes import Routes
from cqbench.scoring.evaluator import Evaluator
from cqbench.scoring.method import Method
from cqbench.web.application import application
from cqbench.web.server import bound, run


def serve(
    benchmark: str | None,
    method: Method,
    resources: Resources,
    host: str,
    port: int,
    *,
    static_only: bool,
) -> None:
    if method.structural_only:
        raise InputError("A reward needs the analyzers. Leave out --structural-only.")
    token = os.environ.get("CQBENCH_TOKEN", "").strip() or None
    with (
        bound(host, port, token) as listener,
        Evaluator(benchmark, method, resources, only_tests_libraries=True) as evaluator,
    ):
        evaluator.warm_up()
        app = application("cqbench", token, MAX_BODY_BYTES)
        Routes(evaluator, run_tests=method.run_tests, static_only=static_only).add_to(app)
        run(app, listener)
