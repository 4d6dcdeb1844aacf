"""The chat client against a real llama-server. It runs only where these are set:

LLAMA_SERVER  the program
LLAMA_GGUF    a small chat model, such as SmolLM2-135M-Instruct
LLAMA_RECORD  optional: write the replies to llama_server.json, for the other tests
"""

import json
import os
import socket
import subprocess
from contextlib import suppress

import httpx
import pytest

from tailkeeper.models.server import Server
from tailkeeper.models.service import Models
from tailkeeper.models.settings import ModelSettings
from tailkeeper.store.database import Database
from tailkeeper_sdk.decisions.verdict import ONE, Reason
from tests.models.provider import KEY, RECORDED, decide
from tests.wire import eventually

pytestmark = pytest.mark.skipif("LLAMA_SERVER" not in os.environ, reason="LLAMA_SERVER is not set")


@pytest.fixture
async def url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["-m", os.environ["LLAMA_GGUF"], "--host", "127.0.0.1", "--port", str(port), "--api-key", KEY]
    command = [os.environ["LLAMA_SERVER"], *flags, "--threads", "1", "--ctx-size", "4096", "--log-disable"]

    def ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health").is_success

    with subprocess.Popen(command) as server:  # noqa: ASYNC220
        try:
            await eventually(ready, 120)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


async def test_a_real_server_gives_probabilities_and_prose_and_refuses_a_wrong_key(url, monkeypatch):
    replies, post = [], Server.post

    async def listening(server, request):
        replies.append(json.loads(reply := await post(server, request)))
        return reply

    monkeypatch.setattr(Server, "post", listening)
    with Database.in_memory() as database:
        async with Models(
            ModelSettings.load(chat_url=url, chat_model="any", chat_key=KEY), database
        ) as models:
            result = await decide(models, within_s=300)
            asked = list(replies)
            said = await models.chat("journal").ask("Be brief.", "What colour is snow?", deadline_s=300)
            spoken = replies[-1]
        async with Models(
            ModelSettings.load(chat_url=url, chat_model="any", chat_key="no"), database
        ) as models:
            refused = await decide(models)
    assert sum(result.probabilities.options.values()) == sum(result.probabilities.sizes) == ONE
    assert (result.model, len(asked)) == (asked[0]["model"], 3)
    assert result.usage.tokens == sum(reply["usage"]["total_tokens"] for reply in asked)
    assert (refused.outcome.reason, refused.outcome.detail[-3:]) == (Reason.MODEL_FAILED, "401")
    assert said.strip()
    if "LLAMA_RECORD" in os.environ:
        size, gate = sorted(asked[1:], key=lambda reply: "Yes" in str(reply["choices"]))
        named = {"option": asked[0], "size": size, "gate": gate, "prose": spoken}
        lines = [f'"{name}": {json.dumps(reply, separators=(",", ":"))}' for name, reply in named.items()]
        RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
