"""A client for OpenAI-compatible chat servers."""

import asyncio
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from tailkeeper.models.interface import BadRequest, ModelFailed, Tab
from tailkeeper.models.meter import Meter
from tailkeeper.models.server import Server

# Ways to ask for the first token. The one that a server accepts is kept.
_DIALECTS: tuple[dict[str, int | str], ...] = (
    # Ollama knows no other limit, and xAI lists no more.
    {"max_tokens": 1, "top_logprobs": 8},
    # OpenAI's reasoning models give logprobs only so, and refuse a limit of one token.
    {"max_completion_tokens": 16, "top_logprobs": 5, "reasoning_effort": "none"},
    # Azure's other models list five too, and refuse to hear of reasoning.
    {"max_completion_tokens": 1, "top_logprobs": 5},
)
_USUAL_REPLY_TOKENS = 500


class Token(Struct):
    token: str
    logprob: float | None
    """llama.cpp writes null for a token that cannot occur."""


class _Position(Struct):
    top_logprobs: list[Token] | None = None


class _Logprobs(Struct):
    content: list[_Position] | None = None


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    model: str | None = None
    usage: _Usage | None = None


class Chat:
    """Every question stands alone: it has no tools and no history."""

    def __init__(self, model: str, server: Server, meter: Meter) -> None:
        self.model = model
        self._server = server
        self._meter = meter
        self._dialect = _DIALECTS[0]

    async def ask(self, instruction: str, question: str, *, deadline_s: float, tab: Tab | None = None) -> str:
        """The whole answer, within a deadline that also covers the wait for a free slot."""
        try:
            async with asyncio.timeout(deadline_s):
                choice = await self._complete(instruction, question, tab or Tab())
        except TimeoutError:
            raise ModelFailed(f"the model took over {deadline_s:g} s") from None
        if choice.finish_reason in ("length", "content_filter"):
            raise ModelFailed("the model's answer was cut off")
        if not choice.message.content:
            raise ModelFailed("the model's answer is empty")
        return choice.message.content

    async def first_token(self, instruction: str, question: str, tab: Tab) -> list[Token]:
        """The likeliest ways for the answer to begin."""
        choice = await self._begin(instruction, question, tab)
        if not (choice.logprobs and choice.logprobs.content and choice.logprobs.content[0].top_logprobs):
            raise ModelFailed("the model's reply has no logprobs, so it gives no probabilities")
        return choice.logprobs.content[0].top_logprobs

    async def _begin(self, instruction: str, question: str, tab: Tab) -> _Choice:
        for dialect in sorted(_DIALECTS, key=lambda each: each is not self._dialect):
            with suppress(BadRequest):
                choice = await self._complete(
                    instruction, question, tab, temperature=1, logprobs=True, **dialect
                )
                self._dialect = dialect
                return choice
        raise BadRequest("the model's server answered HTTP 400 to each way of asking for logprobs")

    async def _complete(self, instruction: str, question: str, tab: Tab, **options: int | str) -> _Choice:
        messages = [{"role": "system", "content": instruction}, {"role": "user", "content": question}]
        request = msgspec.json.encode({"model": self.model, "messages": messages, **options})
        expected = 1 if "logprobs" in options else _USUAL_REPLY_TOKENS
        async with self._meter.request(tab, prompt_bytes=len(request), reply_tokens=expected) as tokens:
            try:
                reply = msgspec.json.decode(await self._server.post(request), type=_Completion)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                raise ModelFailed("the model's reply is not a chat completion") from None
            if usage := reply.usage:
                read, total = usage.prompt_tokens, usage.total_tokens
                # Some servers count a model's reasoning only in the total.
                tokens.reported(read, total - read if total and read else usage.completion_tokens)
        tab.model = reply.model
        return reply.choices[0]
