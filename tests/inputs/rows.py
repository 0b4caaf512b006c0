"""Rows for a benchmark of two tasks, which the `score` fixture sweeps."""

TASKS = ["python:a", "python:b"]
CODE = "def run(items):\n    seen = set(items)\n    seen.discard(None)\n    return sorted(seen)\n"
REPLY = f"Here:\n```python\n{CODE}```\n"
STUB = "def run(items):\n    pass\n"
RATES = "SELECT model, samples, strict_nontrivial_rate FROM rates WHERE language = 'all' ORDER BY 1"


def rows(code=CODE, **fields):
    return [{"task_id": task_id, "code": code, **fields} for task_id in TASKS]


def result(task_id, reply=REPLY):
    body = {"choices": [{"message": {"content": reply}, "finish_reason": "stop"}]}
    return {"custom_id": task_id, "response": {"status_code": 200, "body": body}}


def error(task_id, message="Slow down"):
    return {"custom_id": task_id, "response": None, "error": {"code": "x", "message": message}}
