import asyncio

import pytest

from tailkeeper.models.interface import ModelFailed
from tailkeeper.models.server import MAX_REPLY_BYTES
from tests.desks.floor import ModelServer, completion, http


async def test_it_sends_the_key_and_returns_the_text():
    server = ModelServer()
    server.reply = completion("hello")
    async with server.serving(chat_key="sk-secret") as chat:
        assert await chat.ask("be brief", "well?", deadline_s=30) == "hello"
    assert server.heads[0].startswith("POST /v1/chat/completions ")
    assert "Bearer sk-secret" in server.heads[0]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (http(b"bad key sk-secret", 401), "HTTP 401"),
        (http(b"", 307, "location: /elsewhere\r\n"), "HTTP 307"),
        (http(b"<html>"), "not a chat completion"),
        (http(b'{"choices": []}'), "not a chat completion"),
        (http(b'{"choices": [{"message": {"content": "\xff"}}]}'), "not a chat completion"),
        (http(b'{"x":' + b"[" * 100_000), "not a chat completion"),
        (http(b" " * (MAX_REPLY_BYTES + 1)), "is over"),
        (completion("ACTION: SELL P1 10", "length"), "cut off"),
        (completion(None), "empty"),
        (b"", "cannot be reached"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_reply_is_a_failure_that_shows_no_secret(reply, cause):
    server = ModelServer()
    server.reply = reply
    async with server.serving(chat_key="sk-secret") as chat:
        with pytest.raises(ModelFailed, match=cause) as failure:
            await chat.ask("", "", deadline_s=30)
    assert "secret" not in str(failure.value)
    assert "127.0.0.1" not in str(failure.value)
    assert len(server.requests) == 1


async def test_one_deadline_covers_a_dripping_reply_and_the_wait_behind_it():
    started = asyncio.Event()

    async def drip(writer):
        started.set()
        writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: 99999\r\n\r\n")
        while True:
            writer.write(b" ")
            await writer.drain()
            await asyncio.sleep(0.01)

    server = ModelServer()
    server.reply = drip
    async with server.serving(chat_concurrency=1) as chat:
        first = asyncio.create_task(chat.ask("", "", deadline_s=2))
        await started.wait()
        for question in (chat.ask("", "", deadline_s=0.05), first):
            with pytest.raises(ModelFailed, match="took over"):
                await question
    assert len(server.requests) == 1
