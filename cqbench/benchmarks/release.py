"""The official release: the commit that is pinned, and the digest of each file in it."""

from cqbench.inputs.releases import Release
from cqbench.scoring.benchmark import OFFICIAL

COMMIT = "a0afde8ad45a70b7f96b29598318a6779a2c0e34"
SOURCE = f"https://raw.githubusercontent.com/cristinaimprota/CQBench/{COMMIT}"
TASK_COUNT = 27_346
# The source names OpenAI's models; the release joins them into one baseline.
BASELINE_OF = {"chatgpt": "openai", "gptoss": "openai"}
# SHA-256 where the release states one, else Git's blob id.
FILES = {
    "benchmark/baselines/chatgpt.jsonl": (
        "1a16732c67840dc35a7527b0a0ce0ebbd951c6cdfae88604c36543a50cf215f8"
    ),
    "benchmark/baselines/dsc.jsonl": (
        "c8a32abcd96b2ecede60dd7a50a9738106f6677901bfbb82aed1d197cc4af144"
    ),
    "benchmark/baselines/gptoss.jsonl": (
        "9608af42bc0c167faca099911cb6d32303c0ffb931c1e5b10f5eb81d28f7137f"
    ),
    "benchmark/baselines/human.jsonl": (
        "92a8bc52cd1976f1b3aea753e2ba0b9d032ce2626caaa36df71ab6f51b2f4990"
    ),
    "benchmark/baselines/openai.jsonl": (
        "12d486e6f10e479d5db75dfd3a88c1f091c09f7deba1d86a8f3634b4354cca91"
    ),
    "benchmark/baselines/qwen.jsonl": (
        "ab8e4d5309e7171fbc36ba4c598ea0c7b6dde38703832269d87d47726b0c46ea"
    ),
    "benchmark/references.jsonl": (
        "438a8aad5e308c23dea356f46602ab80750e37436b866208918ab91c8e3bf0bd"
    ),
    "benchmark/results/dsc.jsonl": "0e115e9364818b84be25186f686aaf106b025151",
    "benchmark/results/human.jsonl": "af332c0d0ea2c803dc4127aa4e3ffd75e2cc3d2d",
    "benchmark/results/openai.jsonl": "df738177cc1c44d878e60cd77a5e5b12da55ebfc",
    "benchmark/results/qwen.jsonl": "60b080b861db3decaccc903662bc47d1e87bfe20",
    "benchmark/tasks.jsonl": "0f2f733b7449ae03ed6897903b4e43c15efb9b78a708888a14312669da4b0780",
    "cqbench/rules/semgrep.json": "da63e49d4f7917be6cd24ef469ad24e4df088ff5",
    "mappings/c/clang_tidy_odc.xlsx": "c26aa3aa3502612055344b8ec888228894254a75",
    "mappings/java/pmd_odc.xlsx": "5df62faeebe55fd9cfebeb5c2503b3b4f5f9f3d0",
    "mappings/python/pylint_odc.xlsx": "597701a8c9d746a025552bba62853f1633e5aee5",
}
CQBENCH = Release(
    OFFICIAL,
    FILES,
    {name: f"{SOURCE}/{name}" for name in FILES},
    f"a checkout of commit {COMMIT[:12]}",
)
