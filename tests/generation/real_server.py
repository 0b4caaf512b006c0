"""Asks SmolLM2-135M-Instruct, behind llama.cpp's server, for a few answers, and scores them.

`make test-real-model` runs this; it is no part of the tests. It downloads the model, and then
starts itself again in a network namespace that has only loopback.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from cqbench.doctor.environments import every_environment
from cqbench.toolchain.install import ensure_all
from tests.support import STARTER, ask, cqbench, read_rows, wait_for, write_rows

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
URL, KEY = "http://127.0.0.1:8080", "a-key-for-this-check"


def convert(source, target):
    """Write a Llama-type model as GGUF, since its publisher gives only safetensors."""
    import gguf
    import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
    from safetensors.numpy import load_file

    config = json.loads((source / "config.json").read_text())
    tokenizer = json.loads((source / "tokenizer.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    tokens = sorted(vocabulary := tokenizer["model"]["vocab"], key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if each in special else kinds.NORMAL for each in tokens])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in load_file(source / "model.safetensors").items():
        if count := heads.get(name.split(".")[-2]):  # llama.cpp interleaves a head's two halves
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        kind = "float16" if weights.ndim > 1 else "float32"
        writer.add_tensor(names.get_name(name, [".weight"]), weights.astype(kind))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def is_ready(server):
    assert server.poll() is None, "llama-server has exited"
    with suppress(OSError), urlopen(f"{URL}/health"):
        return True
    return False


def check(folder):
    for name in ("tasks.jsonl", "references.jsonl"):
        rows = sorted(read_rows(STARTER / name), key=lambda row: row["task_id"])
        write_rows(folder / "benchmark" / name, rows[::20])
    words = ["generate", "--benchmark", folder / "benchmark", "--base-url", f"{URL}/v1"]
    words += ["--model=smol", "--max-tokens=96", "--api-key-env=KEY", "--store", folder / "store"]
    for api, samples in (("openai", 2), ("anthropic", 1)):
        output = folder / f"{api}.jsonl"
        command = [*words, f"--api={api}", f"--name={api}", "-n", samples, "--output", output]
        assert "401" in cqbench(*command, env={"KEY": "wrong"}, status=2).stderr
        done = cqbench(*command, env={"KEY": KEY})
        rows = read_rows(output)
        print(done.stderr, done.stdout, rows[-1], sep="\n")
        assert all(row["raw_text"] and row["finish_reason"] and row["usage"] for row in rows)
        assert "already has" in cqbench(*command, env={"KEY": KEY}).stderr
        scored = ask(folder / "store", f"SELECT submitted FROM gates WHERE model = '{api}'")
        assert scored == [(True,)] * 3 * samples


def serve_and_check(model):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    command = ["llama-server", "-m", model, "--port", "8080", "--api-key", KEY, "-c", "4096"]
    with subprocess.Popen([*command, "--threads", "1", "--log-disable"]) as server:
        try:
            wait_for(lambda: is_ready(server), pause=0.2)
            check(model.parent)
        finally:
            server.terminate()


def main():
    from huggingface_hub import snapshot_download

    if not shutil.which("llama-server"):
        sys.exit("Put llama.cpp's llama-server on PATH. conda-forge has it, as `llama.cpp`.")
    ensure_all(every_environment(suites=False))
    source = Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors"]))
    with TemporaryDirectory() as folder:
        convert(source, model := Path(folder, "model.gguf"))
        offline = ["unshare", "--net", *["--map-root-user"] * bool(os.geteuid())]
        again = [sys.executable, "-m", __spec__.name, model]
        sys.exit(subprocess.run([*offline, *again], check=False).returncode)


if __name__ == "__main__":
    serve_and_check(Path(sys.argv[1])) if sys.argv[1:] else main()
