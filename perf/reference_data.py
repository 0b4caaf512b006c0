"""Finds and downloads other people's data, which the tests and the measurements compare with.

`make reference-data` runs this module. docs/contributing/testing.md lists what is public.
"""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

from cqbench.benchmarks.release import CQBENCH, SOURCE
from cqbench.core.errors import CqbenchError, InputError
from cqbench.core.paths import BUNDLED, fetched
from cqbench.core.terminal import tell
from cqbench.inputs.fetching import fetch
from cqbench.inputs.releases import Release
from cqbench.suites.release import DS1000_RELEASE

DOWNLOADED = BUNDLED / ".reference-data"
_EXPERIMENT = "experiments/claude-opus-4-8"
_PREDICTIONS = f"cqbench-v1/{_EXPERIMENT}/predictions.jsonl"
_TO_CUT = "cqbench-v1/benchmark/"
_DS1000 = DS1000_RELEASE.urls["ds1000.jsonl.gz"].removesuffix("/data/ds1000.jsonl.gz")
_KUBERAY = "https://raw.githubusercontent.com/ray-project/kuberay/v1.7.0"
# For each folder here: its address, and the SHA-256 of each file in it.
_FOLDERS = {
    f"cqbench-v1/{_EXPERIMENT}": (
        f"{SOURCE}/{_EXPERIMENT}",
        {
            "predictions.jsonl": "1ea6729643409792909a6ed29186a781377983c8c7247d88839d744646539107",
            "results.jsonl": "2c5a86c66fd30519c4e458268383f8cda9ce0d2f397e47de2b64e99e4aa2b0df",
            "comparison.csv": "521fdc88d76a1851bfb6f4cffec59c2079889a5c8be519abc2e69329ac50bb19",
            "report/complexity_summary.csv": (
                "92a2ddaef242bac65577e9f0f3f0f0fcadeee7946bcf26995dbea687ee55e179"
            ),
            "report/odc_incidence.csv": (
                "bd85d104b793e60cd167ee270f880d0f97081dc097c8dbc2b67d3aea6a44374f"
            ),
            "report/summary.csv": (
                "73175281a5d036a886aaa72f97dc70874db44e45a72378a996d26d64254883ab"
            ),
            "report/summary.json": (
                "408d4f68a283789a8b84e87993375b994d983b257190fe20557eee8c8ceedca6"
            ),
        },
    ),
    "ds1000/answers": (
        f"{_DS1000}/data",
        {
            "codex002-answers.jsonl": (
                "65a83c18513c6d7db5de15b43ccf33323247523069990a57b4b0390439d4d737"
            ),
            "gpt-3.5-turbo-0125-answers.jsonl": (
                "a6a09648705d3c99edebfb8b59cd25e976f6db7865f1432c3e763f3c923498ec"
            ),
            "gpt-4-0613-answers.jsonl": (
                "4233d9e5fb72afbccaba65893063fa2d155ae838690621ba415c5033d528cb13"
            ),
        },
    ),
    "ds1000/published": (
        f"{_DS1000}/results",
        {
            "codex002-result.txt": (
                "997d1ed8da6c0649b06a3430f5465dbe00f5450e164cedc5b1657a816c4291ec"
            ),
            "gpt-3.5-turbo-0125-result.txt": (
                "e04bbf52e2ddbea90bc4c722798b23ee6c4c1d8914f84c95937c2de1e548c23b"
            ),
            "gpt-4-0613-result.txt": (
                "42a487944e915f2e2601a4b3bc7a2ddd127224309e593d7499aebde1f32e0866"
            ),
        },
    ),
    "human-eval": (
        "https://raw.githubusercontent.com/openai/human-eval/6d43fb9/data",
        {"HumanEval.jsonl.gz": "b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef"},
    ),
    "kuberay-v1.7.0": (
        f"{_KUBERAY}/ray-operator/config/crd/bases",
        {
            "ray.io_rayclusters.yaml": (
                "c44704442eef0c6721ad40c1d66782c8bd3fdab9d3344306a5820910a679baa1"
            ),
            "ray.io_rayjobs.yaml": (
                "01a5cf3b17c1769fda44af7e82debcd98722f0c27b9ab84d084681c6649121f5"
            ),
        },
    ),
}
_FILES = {
    **{
        f"{release.name}/{name}": (release.urls[name], digest)
        for release in (CQBENCH, DS1000_RELEASE)
        for name, digest in release.digests.items()
        if not name.startswith("benchmark/baselines/")
    },
    **{
        f"{folder}/{name}": (f"{address}/{name}", digest)
        for folder, (address, digests) in _FOLDERS.items()
        for name, digest in digests.items()
    },
}
PUBLIC = Release(
    "public",
    {name: digest for name, (_, digest) in _FILES.items()},
    {name: url for name, (url, _) in _FILES.items()},
    "a folder with the same layout",
)


def data_folder() -> Path:
    shared = BUNDLED.parent / "shared"
    default = shared if (shared / "data").is_dir() else DOWNLOADED
    return Path(os.environ.get("CQBENCH_REFERENCE_DATA") or default) / "data"


def download(data: Path, source: str | None, release: Release = PUBLIC) -> list[str]:
    """Fill the folder `data`. Returns a message for each file that the source lacks or altered."""
    downloads, faults = fetched(release.name), {}
    for name, digest in release.digests.items():
        try:  # Each file is fetched alone, so that a wrong one costs only its own tests.
            fetch(source, release._replace(digests={name: digest}), overwrite=True)
        except InputError as error:
            faults[name] = str(error)
    chosen = (
        None if _PREDICTIONS in faults else set(map(_task_id, _lines(downloads / _PREDICTIONS)))
    )
    for name in release.digests.keys() - faults.keys():
        if chosen is None and name.startswith(_TO_CUT):
            continue
        partial = data / ".partial"
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        if chosen and name.startswith(_TO_CUT):
            partial.write_bytes(_cut(downloads / name, chosen))
        else:
            shutil.copyfile(downloads / name, partial)
        partial.replace(data / name)
    return list(faults.values())


def _cut(file: Path, chosen: Collection[str]) -> bytes:
    """The rows of the chosen tasks, in the order of the experiment's published results."""
    return b"".join(sorted((row for row in _lines(file) if _task_id(row) in chosen), key=_task_id))


def _lines(file: Path) -> list[bytes]:
    return [line + b"\n" for line in file.read_bytes().splitlines()]


def _task_id(line: bytes) -> str:
    return str(json.loads(line)["task_id"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", help="a mirror's URL or a folder, with the files' names here")
    source = parser.parse_args().source
    os.environ["CQBENCH_HOME"] = str(DOWNLOADED)  # The downloader keeps its files in that folder.
    try:
        faults = download(DOWNLOADED / "data", source)
    except CqbenchError as error:
        sys.exit(f"Error: {error}")
    tell("\n".join([*faults, f"{len(_FILES) - len(faults)} of {len(_FILES)} files were fetched."]))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
