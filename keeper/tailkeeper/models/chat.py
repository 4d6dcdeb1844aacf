"""A client for OpenAI-compatible chat servers."""

import asyncio
from typing import Annotated, Self

import httpx
import msgspec
from msgspec import Meta, Struct
from pydantic import Field, SecretStr, model_validator

from tailkeeper.settings import Settings
from tailkeeper_sdk.errors import TailkeeperError

MAX_REPLY_BYTES = 1 << 20


class ModelFailed(TailkeeperError):
    """The message is public: it never quotes the server, whose errors can repeat the key."""


class ChatSettings(Settings):
    chat_url: SecretStr = SecretStr("")
    """Up to, and without, `/chat/completions`. Empty means no model."""
    chat_model: str = ""
    chat_key: SecretStr = SecretStr("")
    chat_concurrency: int = Field(16, ge=1, le=1_000)

    @model_validator(mode="after")
    def _usable(self) -> Self:
        url, key = self.chat_url.get_secret_value(), self.chat_key.get_secret_value()
        if url and not _is_http(url):
            raise ValueError("TAILKEEPER_CHAT_URL must be an http or https address")
        if bool(url) != bool(self.chat_model):
            raise ValueError("set both TAILKEEPER_CHAT_URL and TAILKEEPER_CHAT_MODEL, or neither")
        if not (key.isascii() and key.isprintable() and key == key.strip()):
            raise ValueError("TAILKEEPER_CHAT_KEY holds a stray space or a character that no key has")
        return self


def _is_http(url: str) -> bool:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        return False
    return parsed.scheme in ("http", "https") and bool(parsed.host)


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]


class Chat:
    """Every question stands alone: it has no tools and no history."""

    def __init__(self, settings: ChatSettings) -> None:
        self.model = settings.chat_model
        base = httpx.URL(settings.chat_url.get_secret_value())
        self._url = base.copy_with(path=base.path.rstrip("/") + "/chat/completions")
        self._slots = asyncio.Semaphore(settings.chat_concurrency)
        # Uncompressed, so that the size cap is a cap on memory.
        headers = {"accept-encoding": "identity"}
        if key := settings.chat_key.get_secret_value():
            headers["authorization"] = f"Bearer {key}"
        limits = httpx.Limits(max_connections=settings.chat_concurrency)
        self._http = httpx.AsyncClient(headers=headers, limits=limits, timeout=None)

    @classmethod
    def configured(cls, settings: ChatSettings) -> Self | None:
        return cls(settings) if settings.chat_model else None

    async def aclose(self) -> None:
        await self._http.aclose()

    async def ask(self, instruction: str, question: str, *, deadline_s: float) -> str:
        """The whole answer, within a deadline that also covers the wait for a free slot."""
        messages = [{"role": "system", "content": instruction}, {"role": "user", "content": question}]
        try:
            async with asyncio.timeout(deadline_s), self._slots:
                body = await self._post({"model": self.model, "messages": messages})
            choice = msgspec.json.decode(body, type=_Completion).choices[0]
        except TimeoutError:
            raise ModelFailed(f"the model took over {deadline_s:g} s") from None
        except httpx.HTTPError as error:
            raise ModelFailed(f"the model cannot be reached ({type(error).__name__})") from None
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise ModelFailed("the model's reply is not a chat completion") from None
        if choice.finish_reason in ("length", "content_filter"):
            raise ModelFailed("the model's answer was cut off")
        if not choice.message.content:
            raise ModelFailed("the model's answer is empty")
        return choice.message.content

    async def _post(self, request: object) -> bytearray:
        body = bytearray()
        async with self._http.stream("POST", self._url, json=request) as response:
            if response.status_code != httpx.codes.OK:
                raise ModelFailed(f"the model's server answered HTTP {response.status_code}")
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise ModelFailed(f"the model's reply is over {MAX_REPLY_BYTES:,} bytes")
        return body
