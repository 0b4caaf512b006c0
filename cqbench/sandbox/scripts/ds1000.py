"""Runs a DS-1000 problem's own test apart from the solution. `suites.execution` names these.

The test makes an input and the answer, gives the solution to `exec`, and compares. Here its `exec`
is `run` in the solution's process, which gets the input and never the answer.
"""

import copyreg
import os
import pickle
import random
import shutil
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

_PYPLOTS = ("matplotlib.pyplot", "matplotlib.pylab", "pylab")
_SCRATCH = Path("/tmp")
_ANSWER_IMAGE, _SOLUTION_IMAGE = "ans.png", "output.png"


def judge(namespace: dict[str, Any]) -> None:
    """In the tests' process, with the names that the problem's `code_context` has defined."""
    bridge = namespace["__bridge__"]
    run_apart = bridge.ask("name", "run")
    words = {
        word for each in namespace.values() for word in _words(getattr(each, "__code__", None))
    }
    if draws := _ANSWER_IMAGE in words:
        _enter_secret_folder()

    def execute(code: Any, *scopes: dict[str, Any]) -> None:
        scopes = scopes or ({},)
        found = run_apart(_pickled((code, scopes, *_surroundings())), tuple(words))
        scopes[-1].update(found)
        if draws:
            with suppress(FileNotFoundError):
                shutil.copyfile(_SCRATCH / _SOLUTION_IMAGE, _SOLUTION_IMAGE)

    # The test looks at the solution's figures, but draws the answer's by itself.
    own = {name: each for name, each in namespace.items() if _is_pyplot(each)}
    theirs = {
        name: bridge.ask("name", "import_module")(each.__name__) for name, each in own.items()
    }

    def generate(*arguments: Any, **named: Any) -> Any:
        namespace.update(own)
        case = make_case(*arguments, **named)
        namespace.update(theirs)
        return case

    def check(result: Any, *answers: Any, **named: Any) -> Any:
        # Or `result.equals(answer)` would be up to the solution.
        parts = [part for each in answers if isinstance(each, list | tuple) for part in each]
        bridge.secrets = [each for each in (*answers, *parts) if hasattr(each, "shape")]
        try:
            return compare(result, *answers, **named)
        finally:
            bridge.secrets = []

    make_case: Any = namespace.get("generate_test_case")
    compare: Any = namespace.get("exec_test")
    namespace.update(theirs, exec=execute, generate_test_case=generate, exec_test=check)
    for test in ("test_execution", "test_string"):
        if test in namespace:
            namespace[test](namespace["solution"])


def run(given: bytes, wanted: tuple[str, ...]) -> dict[str, Any]:
    """In the solution's process. Returns those of its variables that the test may look up."""
    code, scopes, modules, state = pickle.loads(given)
    for name in modules:
        if name not in sys.modules:
            with suppress(Exception):  # some modules exist only as a side effect of another
                import_module(name)
    _restore(state)
    exec(code, *scopes)
    return {name: scopes[-1][name] for name in wanted if name in scopes[-1]}


def stand_in_for_housing() -> None:
    """Put numbers of the right shape where scikit-learn keeps the data that it would download."""
    numbers = import_module("numpy").random.RandomState(0).uniform(1, 100, (20_640, 9))
    file = _SCRATCH / "scikit_learn_data/cal_housing_py3.pkz"
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(pickle.dumps(numbers))


def _is_pyplot(value: Any) -> bool:
    return isinstance(value, ModuleType) and value.__name__ in _PYPLOTS


def _words(code: Any) -> set[str]:
    """The short strings in a function's code."""
    constants = getattr(code, "co_consts", ())
    own = {each for each in constants if isinstance(each, str) and len(each) < 80}
    return own.union(*map(_words, constants))


def _enter_secret_folder() -> None:
    """The solution shares /tmp, but cannot list a folder that nobody may read."""
    folder = _SCRATCH / ".tests" / os.urandom(16).hex()
    folder.parent.mkdir(0o300)
    folder.mkdir()
    os.chdir(folder)


def _pickled(value: Any) -> bytes:
    if numpy := sys.modules.get("numpy"):
        # Given a mere copy of this dtype, pandas's `astype(str)` would change its input.
        copyreg.pickle(type(numpy.dtype(object)), lambda _: (numpy.dtype, ("O",)))
    return bytes(import_module("cloudpickle").dumps(value))


def _surroundings() -> tuple[list[str], dict[str, Any]]:
    """What the test has done to its process, which in DS-1000 is the solution's too."""
    state: dict[str, Any] = {"random": random.getstate()}
    if numpy := sys.modules.get("numpy"):
        state["numpy"] = numpy.random.get_state()
    if torch := sys.modules.get("torch"):
        state["torch"] = torch.get_rng_state().numpy()
    if tf := sys.modules.get("tensorflow"):
        state["tensorflow"] = tf.executing_eagerly(), _eager_context().global_seed()
    if matplotlib := sys.modules.get("matplotlib"):
        state["matplotlib"] = dict.copy(matplotlib.rcParams)
    return [name for name in sys.modules if not name.startswith("cloudpickle")], state


def _restore(state: dict[str, Any]) -> None:
    for library, saved in state.items():
        module = sys.modules[library]
        match library:
            case "random":
                module.setstate(saved)
            case "numpy":
                module.random.set_state(saved)
            case "torch":
                module.set_rng_state(module.from_numpy(saved))
            case "tensorflow":
                if not saved[0]:
                    module.compat.v1.disable_eager_execution()
                module.random.set_seed(saved[1])
            case "matplotlib":
                del saved["backend"]
                dict.update(module.rcParams, saved)


def _eager_context() -> Any:
    return sys.modules["tensorflow.python.eager.context"]
