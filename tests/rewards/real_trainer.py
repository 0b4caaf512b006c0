"""`make test-trainer`: runs the manual's example for TRL as it is written, with no network."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from cqbench import Reward
from cqbench.core.paths import PACKAGE

SECTION = (PACKAGE.parent / "docs/guides/rewards.md").read_text().partition("## TRL")[2]
COMMAND, PROGRAM = re.findall(r"```\w+\n(.*?)```", SECTION, re.DOTALL)[:2]


def train():
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run([sys.executable, "-m", *shlex.split(COMMAND)], check=True)
    scored, verdicts = [], Reward.verdicts
    Reward.verdicts = lambda self, rollouts: (
        scored.extend(found := verdicts(self, rollouts)) or found
    )
    names = {}
    exec(PROGRAM, names)
    history = names["trainer"].state.log_history
    means = [step["rewards/cqbench/mean"] for step in history if "rewards/cqbench/mean" in step]
    print("Mean rewards:", means, [(each.status, each.test_outcome) for each in scored])
    assert len(means) == 3 and len(scored) == 12
    assert all(each.test_outcome for each in scored)


def main():
    from huggingface_hub import snapshot_download

    model = re.search(r'model="(.*)"', PROGRAM)[1]
    snapshot_download(model, allow_patterns=["*.json", "*.safetensors", "*.txt"])
    with Reward() as reward:  # installs the analyzers and the sandbox
        reward(completions=["def f(n):\n    return n"], tests="f(1)")
    offline = ["unshare", "--net", *["--map-root-user"] * bool(os.geteuid())]
    variables = os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONPATH": str(PACKAGE.parent)}
    with TemporaryDirectory() as folder:
        again = [*offline, sys.executable, Path(__file__).absolute(), "--train"]
        sys.exit(subprocess.run(again, cwd=folder, env=variables, check=False).returncode)


if __name__ == "__main__":
    train() if sys.argv[1:] else main()
