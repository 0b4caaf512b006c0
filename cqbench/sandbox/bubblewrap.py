"""Builds the command that `sandbox` runs: new namespaces, and no files but the libraries."""

from collections.abc import Sequence
from pathlib import Path

from cqbench.toolchain.environment import Environment
from cqbench.toolchain.suite_pins import GROUP, PYTORCH, SANDBOX

SCRATCH_BYTES = 128 << 20
PYTHON = "/python/bin/python"
REMEDY = (
    "The sandbox needs unprivileged user namespaces and seccomp filters.\n"
    "  Ubuntu 24.04 and later: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0\n"
    "  Other Linux: sudo sysctl user.max_user_namespaces=15000\n"
    "  Docker: add --security-opt seccomp=unconfined --security-opt apparmor=unconfined\n"
    "  Kubernetes: kubectl apply -k cluster/kubernetes-suites"
)
# The C library needs these paths of the host. All else comes from the pinned environments.
_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64"),
    *("/etc/ld.so.cache", "/proc/cpuinfo", "/bin/sh"),
)
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
# TensorFlow, MKL and scikit-learn need bits of /proc, which most containers cannot mount.
_LINKS = {
    "/proc/self/exe": PYTHON,
    **dict.fromkeys(("/proc/self/cmdline", "/proc/self/maps"), "/dev/null"),
    **dict.fromkeys(("/dev/stdin", "/dev/stdout", "/dev/stderr"), "/dev/null"),
    "/dev/shm": "/tmp",
    "/usr/share/zoneinfo": "/python/share/zoneinfo",
}
_ONE_THREAD = ("OMP", "OPENBLAS", "MKL")
_VARIABLES = {
    "HOME": "/tmp",
    "USER": "nobody",
    "PATH": "/python/bin:/bin",
    "TZ": "UTC",
    "LC_ALL": "C.UTF-8",
    "MALLOC_ARENA_MAX": "1",  # keeps each thread from reserving 64 MiB
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "MPLBACKEND": "Agg",
    "SEABORN_DATA": "/seaborn-data",
    "JOBLIB_MULTIPROCESSING": "0",  # `n_jobs` then starts no Python of its own, which is slow
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
    **{f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD},
}


def bwrap_command(environments: Sequence[Environment], seaborn_data: Path) -> list[object]:
    """The command line up to the program to run. Paths inside are the same on any machine."""
    python = PYTORCH if PYTORCH in environments else SANDBOX
    libraries = {
        f"/libraries/{each.name}": each.packages(GROUP) for each in environments if each.pypi
    }
    visible = {
        "/python": python.prefix,
        "/sandbox/_sandbox": Path(__file__).parent / "scripts",
        _VARIABLES["SEABORN_DATA"]: seaborn_data,
        **libraries,
    }
    variables = _VARIABLES | {"PYTHONPATH": ":".join([*libraries, "/sandbox"])}
    options: list[tuple[object, ...]] = [
        ("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--clearenv"),
        ("--uid", 65534, "--gid", 65534, "--cap-drop", "ALL", "--hostname", "sandbox"),
        *(("--setenv", name, value) for name, value in variables.items()),
        *(("--ro-bind-try", path, path) for path in _SYSTEM),
        *(("--dev-bind", path, path) for path in _DEVICES),
        *(("--ro-bind", outside, inside) for inside, outside in visible.items()),
        *(("--symlink", target, link) for link, target in _LINKS.items()),
        ("--size", SCRATCH_BYTES, "--tmpfs", "/tmp", "--chdir", "/tmp", "--remount-ro", "/"),
    ]
    return [SANDBOX.prefix / "bin" / "bwrap", *(word for option in options for word in option)]
