"""Has the real tools write this folder's files, with a model that gives fixed replies.

Run it in this folder, without a network, with `lm-eval`, `inspect-ai` and `datasets` installed.
"""

import sys
import tempfile
from pathlib import Path

import datasets
import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from lm_eval.__main__ import cli_evaluate
from lm_eval.api.registry import register_model
from lm_eval.models.dummy import DummyLM

CODE = """\
def run(a, b):
    kept = [item for item in a if item < b]
    kept.sort()
    return kept
"""
REPLY = f"<think>{'Filter, then sort. ' * 20}</think>\n```python\n{CODE}```"
IDS = ["t0", "t1"]
TASK = """
task: pair
dataset_path: json
dataset_kwargs: {data_files: {test: ../formats/benchmark/tasks.jsonl}}
test_split: test
output_type: generate_until
doc_to_text: "Write {{signature.text}}"
doc_to_target: ""
generation_kwargs: {until: []}
repeats: 2
filter_list:
  - {name: first, filter: [{function: take_first}]}
  - {name: lowered, filter: [{function: lowercase}, {function: take_first}]}
metric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true}]
"""


@register_model("fixed")
class Fixed(DummyLM):
    def generate_until(self, requests, disable_tqdm=False):
        return [REPLY] * len(requests)


def reply(*_):
    output = ModelOutput.from_content("mockllm/model", REPLY)
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output


with tempfile.TemporaryDirectory() as folder:
    Path(folder, "pair.yaml").write_text(TASK)
    sys.argv[1:] = ["--model=fixed", "--model_args=pretrained=org/tiny", "--tasks=pair"]
    sys.argv += [f"--include_path={folder}", "--log_samples", "--output_path=lm-eval"]
    cli_evaluate()

task = inspect_ai.Task([Sample("Write run.", id=each) for each in IDS], epochs=2, name="pair")
inspect_ai.eval(task, get_model("mockllm/model", custom_outputs=reply), log_dir="inspect")

rows = datasets.Dataset.from_dict({"task_id": IDS, "completion": [REPLY] * 2})
datasets.DatasetDict({"test": rows}).save_to_disk("saved-dataset")
