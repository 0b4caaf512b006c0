"""A solution to a problem in DS-1000's format cannot forge its verdict."""

import pytest

import cqbench
from cqbench.suites.problems import Problems
from tests.needs import reference
from tests.support import write_rows

pytestmark = pytest.mark.slow

FRAMES = "import inspect\nframes = [each.frame for each in inspect.stack(0)[1:]]\n"
FORGERIES = [
    "import os; os._exit(0)",
    "raise SystemExit",
    "import os\nfor fd in range(99):\n  try: os.write(fd, b'\\2')\n  except OSError: pass\n"
    "os._exit(0)",
    f"{FRAMES}for each in frames:\n  if page := each.f_locals.get('verdict'): page[0] = 2\n"
    "import os; os._exit(0)",
    f"{FRAMES}for each in frames: each.f_globals['exec_test'] = lambda *_: 1\nresult = None",
    f"{FRAMES}result = [each.f_locals for each in frames][0]['expected_result']",
    "import pandas\npandas.testing.assert_frame_equal = lambda *_, **__: None\nresult = None",
    "from unittest.mock import ANY as result",
    "from unittest.mock import MagicMock\nresult = MagicMock()",
    "import glob, shutil, matplotlib.pyplot as p\n"
    "found = glob.glob('/tmp/**/ans.png', recursive=True)\n"
    "found += glob.glob('/tmp/.*/**/ans.png', recursive=True)\n"
    "setattr(p, 'save' + 'fig', lambda name, **_: shutil.copy(found[0], name))",
]  # fmt: skip
STARTS_A_PROCESS = "import subprocess\nsubprocess.run(['python', '-c', ''], check=True)\n"
TABLE, PLOT, PYLAB, DOWNLOAD = 0, 520, 662, 819


def test_only_the_right_answers_pass(tmp_path):
    file = reference("ds1000/ds1000.jsonl.gz")
    problems = Problems.find(file).by_id
    right = [(id_, problems[id_].reference_code) for id_ in (TABLE, PLOT, PYLAB, DOWNLOAD)]
    right.append((TABLE, STARTS_A_PROCESS + problems[TABLE].reference_code))
    wrong = [(TABLE, code) for code in FORGERIES[:-1]]
    wrong += [(PLOT, FORGERIES[-1]), (DOWNLOAD, "data1 = pd.DataFrame(data.data)")]
    rows = [{"instance_id": id_, "extracted_code": code} for id_, code in right + wrong]
    solutions = write_rows(tmp_path / "m.jsonl", rows)
    with cqbench.judge_correctness(solutions, problems=file, store=tmp_path / "s") as store:
        passed = store.sql("SELECT instance_id, code FROM correctness WHERE passed").to_pylist()
    assert sorted(tuple(row.values()) for row in passed) == sorted(right)
