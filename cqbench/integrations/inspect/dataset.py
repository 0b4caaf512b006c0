"""Makes a benchmark's tasks into Inspect's samples, for the task `cqbench/cqbench`."""

from inspect_ai.dataset import MemoryDataset, Sample

from cqbench.benchmarks.prompts import benchmark_prompts
from cqbench.integrations.inspect.settings import Settings
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.judging import Judge
from cqbench.scoring.sweep import chosen_languages
from cqbench.toolchain.install import ensure_all


def dataset_of(settings: Settings) -> MemoryDataset:
    benchmark = Benchmark.find(settings.benchmark or "starter")
    languages = chosen_languages(benchmark, settings.languages or ())
    # Faulty rules or a missing analyzer must stop the run before it pays for any answer.
    with Judge(benchmark, settings.method, languages) as judge:
        ensure_all(judge.analysis.environments(languages))
    samples = [
        Sample(
            prompt,
            id=task_id,
            metadata={"language": benchmark.targets[str(task_id)].language, **settings.metadata},
        )
        for task_id, prompt, _ in benchmark_prompts(benchmark, languages).chosen()
    ]
    return MemoryDataset(samples, name=", ".join(benchmark.versions))
