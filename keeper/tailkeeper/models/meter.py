"""The limits on one use of a model: how many questions at once, and how many tokens in a day."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tailkeeper.models.interface import NotServed, OverBudget, Tab
from tailkeeper.store import model_usage
from tailkeeper.store.database import Database
from tailkeeper.store.model_usage import Account, Budget
from tailkeeper_sdk.clock import Clock

Use = Literal["decisions", "journal", "desks", "workshop"]
# Fewer than any tokenizer gets from English, so that a guess errs on the dear side.
_BYTES_PER_TOKEN = 3
# No request of ours comes near it. A server that claims more must not empty a budget or swell a bill.
_MOST_TOKENS = 1_000_000


class Price(NamedTuple):
    """SOL for a million tokens."""

    input: float
    output: float


@dataclass
class Tokens:
    input: int
    output: int

    def reported(self, read: int | None, written: int | None) -> None:
        """The server's own counts replace the guess, where it gives any that can be true."""
        if read is not None and 0 < read <= _MOST_TOKENS:
            self.input = read
        if written is not None and 0 <= written <= _MOST_TOKENS:
            self.output = written


class Meter:
    def __init__(
        self, use: Use, database: Database, clock: Clock, budget: Budget, price: Price | None, at_once: int
    ) -> None:
        self._use = use
        self._database = database
        self._clock = clock
        self._budget = budget
        self._price = price
        self._slots = asyncio.Semaphore(at_once)

    @asynccontextmanager
    async def request(self, tab: Tab, *, prompt_bytes: int, reply_tokens: int) -> AsyncIterator[Tokens]:
        """Books a guess before the request leaves, so that a crash or a timeout is never free."""
        async with self._slots:
            account = Account(self._use, tab.coin, int(self._clock.now() // 3600))
            tokens = Tokens(prompt_bytes // _BYTES_PER_TOKEN + 1, reply_tokens)
            guess, guessed_cost = self._worth(tokens)
            if not await self._database.write(
                model_usage.reserve, account, guess, guessed_cost, self._budget
            ):
                raise OverBudget("the day's budget for the model is used up")
            try:
                yield tokens
            except NotServed:
                tokens.input = tokens.output = 0
                raise
            finally:
                count, cost = self._worth(tokens)
                tab.tokens += count
                if self._price:
                    tab.cost = (tab.cost or 0) + cost
                if (count, cost) != (guess, guessed_cost):
                    await self._database.write(model_usage.add, account, count - guess, cost - guessed_cost)

    def _worth(self, tokens: Tokens) -> tuple[int, int]:
        """In tokens and in lamports."""
        price = self._price or Price(0, 0)
        lamports = 1000 * (tokens.input * price.input + tokens.output * price.output)
        return tokens.input + tokens.output, math.ceil(round(lamports, 6))
