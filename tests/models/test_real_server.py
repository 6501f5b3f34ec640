import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

import unghost

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def url():
    snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        MODEL,
        "--dtype",
        "float32",  # the checkpoint's bfloat16 is ten times slower on a processor that must emulate it
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with subprocess.Popen(
        command, env=os.environ | {"HF_HUB_OFFLINE": "1"}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, "transformers serve stopped"
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_transformers_serve_is_caught_decoding_greedily_and_the_advice_works(url, tmp_path):
    options = {"base_url": url, "max_tokens": 8, "limit": 3, "concurrency": 1}
    with pytest.raises(unghost.ModelError, match="not sampling") as caught:
        unghost.sample(None, MODEL, tmp_path / "run", **options)
    advice = json.loads(str(caught.value).split("--extra ")[1].strip("'"))
    samples = unghost.sample(None, MODEL, tmp_path / "run", extra=advice, **options).to_frame()
    assert len(samples) == 9
    assert samples["response"].n_unique() > 4
    assert "failed" not in samples["finish"]
