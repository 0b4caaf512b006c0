"""The code that is taken from a model's reply."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cqbench.inputs.replies.extraction import extract_code
from cqbench.languages.registry import LANGUAGES
from tests.support import ROOT, read_rows

CASES = [
    *read_rows(ROOT / "tests/cases/replies.jsonl"),
    *read_rows(ROOT / "tests/cases/reply-forms.jsonl"),
]


def code_in(reply, language, target="run"):
    return extract_code(reply, LANGUAGES[language].reply_syntax, target)


def lines_of(code):
    return [line for line in code.splitlines() if line.strip()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_reply_cases(case):
    code = code_in(case["reply"], case["language"], case["target"])
    assert lines_of(code) == lines_of(case["code"])


@pytest.mark.parametrize(
    ("language", "definition", "usage"),
    [
        (
            "java",
            "@A({1})\nint run(Map<K, V> m, @B(1) int b)\n    throws A, B {\n  return b;\n}",
            "if (run(m, 1)) {\n}",
        ),
        (
            "c",
            "static int\nrun(int (*pick)(int, int)) /* why */\n{\n  return 1;\n}",
            "int run(int (*)(int, int));\nint main() { run(f); }",
        ),
    ],
)
def test_a_call_or_a_prototype_does_not_define_the_target(language, definition, usage):
    reply = f"<answer>\n```\nmake\n```\n```\n{definition}\n```\nUse:\n```\n{usage}\n```\n</answer>"
    assert code_in(reply, language, "run").strip() == definition


@given(
    st.lists(
        st.sampled_from(
            ["```", "~~~", "\n", "\n", "<think>", "</think>", "def run(", "x", " ", "> ", "1. "]
        )
    ).map("".join)
)
def test_every_extracted_line_was_in_the_reply(reply):
    assert all(line.strip() in reply for line in code_in(reply, "python", "run").splitlines())


FUNCTION = "def run(items):\n    return sorted(items)\n"
DRAFT = "```python\ndef run(items):\n    return eval(items)\n```"


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<think>", "</think>"),
        ("", "</think>"),
        ("[THINK]", "[/THINK]"),
        ("<seed:think>", "</seed:think>"),
        ("<|channel>thought\n", "<channel|>"),
        ("analysisWe need", "assistantfinal"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ],
)
def test_a_draft_in_the_reasoning_is_no_answer(opening, closing):
    for answer in (FUNCTION, f"```python\n{FUNCTION}```"):
        assert code_in(f"{opening} a try:\n{DRAFT}\nNo.{closing}{answer}", "python") == FUNCTION
    if opening:
        assert not code_in(f"{opening} a try:\n{DRAFT}\nBut", "python").strip()
    code = f"def run(text):\n    return text.split({closing!r})  # after {opening.strip()}\n"
    assert code_in(f"```python\n{code}```", "python") == code


def test_helpers_are_followed_and_examples_are_left():
    blocks = [
        "import os\nimport re\n\nSHELL = 'sh '\n",
        "def call(text):\n    return os.system(SHELL + text)\n\ndef unused():\n    return 1\n",
        "def run(items):\n    return [call(item) for item in items]\n",
        "items = ['ls']\nprint(run(items))\n",
    ]
    code = code_in("".join(f"Next:\n```python\n{block}```\n" for block in blocks), "python")
    assert lines_of(code) == [
        "import os",
        "SHELL = 'sh '",
        *blocks[1].splitlines()[:2],
        *blocks[2].splitlines(),
    ]


def fenced(*blocks, label=""):
    return "".join(f"Then:\n```{label}\n{block}\n```\n" for block in blocks)


HELPER = "def helper(c):\n    return os.system(c)"
CALLER = "def run(c):\n    return helper(c)"
JAVA_HELPER = "int helper(String s) {\n  return exec(s);\n}"


@pytest.mark.parametrize(
    ("language", "blocks", "kept"),
    [
        ("python", [HELPER, "def run(self, c):\n    return self.helper(c)"], "os.system"),
        ("python", [HELPER, "def run(c):\n    return f'{helper(c)}'"], "os.system"),
        ("python", [HELPER, CALLER, "def helper(c):\n    pass\nassert run(1)"], "os.system"),
        ("python", ["import a.b\nimport a.c", "def run():\n    return a.b.f(a.c)"], "import a.b"),
        ("python", ["C = f()\nC.check = False", "def run():\n    return g(C)"], "C.check"),
        ("python", ["shell = True", "def run(c):\n    call(c, shell=shell)"], "shell = True"),
        ("python", ["S = 1\ndef helper(c):\n    subprocess.run(c, S)", CALLER], "S = 1"),
        ("python", [FUNCTION, "def run(items): ..."], "sorted"),
        ("java", [JAVA_HELPER, "int run(String s) {\n  return this.helper(s);\n}"], "exec"),
        ("java", [f"{JAVA_HELPER}\nint helper() {{\n}}", "int run() { helper(); }"], "exec"),
        ("java", ["int run() {\n  exec();\n}", "// run() { ... }\nrun();"], "exec"),
        ("c", ["typedef struct {\n  int v;\n} Node, *P;", "int run(Node *n) {\n}"], "typedef"),
    ],
)
def test_what_the_answer_needs_is_kept(language, blocks, kept):
    assert kept in code_in(fenced(*blocks), language)


def test_a_word_in_a_docstring_brings_in_no_draft():
    answer = 'def run(c):\n    """Needs no helper."""\n    return len(c)\n'
    assert code_in(fenced(f"{HELPER}\n{CALLER}", answer.rstrip()), "python") == answer


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("It appends <eos> to each, and drops </s> and </response> too.\n", ""),
        ("Here is <code>run</code>:\n", ""),
        ("", "It strips all up to </think> from a text."),
        ("", "<thinking>Looks right.</thinking>\nDone."),
        ("", "```ruby\ndef run(items)\nend\n```"),
        (f"Sure.\n<think>{DRAFT}</think>", ""),
    ],
)
def test_prose_around_the_answer_changes_nothing(before, after):
    assert code_in(f"{before}```python\n{FUNCTION}```\n{after}", "python") == FUNCTION
