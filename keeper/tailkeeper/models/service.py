"""The configured models, on one HTTP client."""

from functools import cached_property
from typing import Self

import httpx

from tailkeeper.models.chat import Chat
from tailkeeper.models.interface import Model
from tailkeeper.models.logprobs import ChatModel
from tailkeeper.models.meter import Meter, Price, Use
from tailkeeper.models.server import Server
from tailkeeper.models.settings import ModelSettings
from tailkeeper.store.database import Database
from tailkeeper.store.model_usage import Budget
from tailkeeper_sdk.clock import Clock, WallClock


class Models:
    """Use it with `async with`. Budgets follow the wall clock, as a provider's bill does."""

    def __init__(self, settings: ModelSettings, database: Database, wall: Clock | None = None) -> None:
        self._settings = settings
        self._database = database
        self._wall = wall or WallClock()
        self._chats: dict[Use, Chat] = {}
        # The meters bound the connections, and the callers the time.
        self._http = httpx.AsyncClient(limits=httpx.Limits(max_connections=None), timeout=None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    @cached_property
    def companion(self) -> Model | None:
        """None where each agent's rules.json is to answer."""
        if (self._settings.companion_model or self._settings.kinds[0]) == "systemone":
            return self._systemone()
        chat = self.chat("decisions")
        return ChatModel(chat) if chat and self._settings.companion_model != "rules" else None

    def chat(self, use: Use) -> Chat | None:
        settings = self._settings
        if settings.chat_url and use not in self._chats:
            price = _price(settings.chat_input_sol, settings.chat_output_sol)
            meter = self._meter(use, price, settings.chat_concurrency)
            self._chats[use] = Chat(settings.chat_model, self._chat_server, meter)
        return self._chats.get(use)

    @cached_property
    def _chat_server(self) -> Server:
        url, key = self._settings.chat_url, self._settings.chat_key
        return Server(self._http, url.get_secret_value(), "/chat/completions", key.get_secret_value())

    def _systemone(self) -> Model:
        # Imported here because its SDK is slow to load.
        from typesafe_sdk.constants import DEFAULT_BASE_URL

        from tailkeeper.models.systemone import SystemOne

        settings = self._settings
        url = settings.systemone_url.get_secret_value() or DEFAULT_BASE_URL
        server = Server(self._http, url, "/v1/systemone", settings.systemone_key.get_secret_value())
        meter = self._meter(
            "decisions", _price(settings.systemone_input_sol, 0), settings.systemone_concurrency
        )
        return SystemOne(settings.systemone_model, server, meter)

    def _meter(self, use: Use, price: Price | None, at_once: int) -> Meter:
        budget = Budget(self._settings.model_day_tokens, self._settings.model_coin_day_tokens)
        return Meter(use, self._database, self._wall, budget, price, at_once)


def _price(read: float | None, written: float | None) -> Price | None:
    return None if read is None or written is None else Price(read, written)
