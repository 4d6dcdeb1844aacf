"""Solana's JSON-RPC methods, typed, within a rate limit."""

import asyncio
from collections.abc import AsyncGenerator, Hashable, Sequence
from functools import cache
from typing import Any, Self, TypeVar, cast

import msgspec
from aiolimiter import AsyncLimiter
from solders.pubkey import Pubkey

from tailkeeper_sdk.rpc import replies
from tailkeeper_sdk.rpc.errors import BadReply, NoHistory, RateLimited, Retryable, translate
from tailkeeper_sdk.rpc.gathering import MAX_ACCOUNTS, Gatherer
from tailkeeper_sdk.rpc.replies import Account, Accounts, AtSlot, Commitment
from tailkeeper_sdk.rpc.transaction import Transaction
from tailkeeper_sdk.rpc.transport import HttpTransport, Transport

T = TypeVar("T")
Address = Pubkey | str

MAINNET_GENESIS = "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d"
MAX_STATUSES = 256
_SIGNATURES_PAGE = 1000
_LONGEST_PAUSE_S = 60.0


class _Envelope(msgspec.Struct):
    result: msgspec.Raw = msgspec.Raw()
    error: replies.Fault | None = None


_encode = msgspec.json.Encoder(enc_hook=str).encode


@cache
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    # Lax, because token amounts come as strings.
    return msgspec.json.Decoder(shape, strict=False)


class Rpc:
    """Reads at `confirmed`. `rate` is requests a second; a passing fault is tried `attempts` times."""

    def __init__(self, transport: Transport, *, rate: float | None = None, attempts: int = 4) -> None:
        self._transport = transport
        self._limiter = AsyncLimiter(1, 1 / rate) if rate else None
        self._attempts = attempts
        self._paused_until = 0.0
        self.shared = Gatherer(self.accounts)
        """For many readers of a few accounts each."""

    @classmethod
    def at(cls, url: str, *, rate: float | None = None, attempts: int = 4) -> Self:
        return cls(HttpTransport(url), rate=rate, attempts=attempts)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.shared.close()
        await self._transport.aclose()

    async def call(self, method: str, *params: object, shape: type[T], retry: bool = True) -> T:
        """Any method, with its result decoded as `shape`."""
        body = _encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        attempt = 0
        while True:
            attempt += 1
            try:
                return await self._once(method, body, shape)
            except Retryable as error:
                # A node that limits us is up and says how long to wait, so it gets more tries.
                limited = isinstance(error, RateLimited)
                if not retry or attempt >= self._attempts ** (2 if limited else 1):
                    raise
            await asyncio.sleep(0 if limited else 0.1 * 3 ** (attempt - 1))

    async def _once(self, method: str, body: bytes, shape: type[T]) -> T:
        now = asyncio.get_running_loop().time
        if (pause := self._paused_until - now()) > 0:
            await asyncio.sleep(pause)
        if self._limiter:
            await self._limiter.acquire()
        try:
            envelope = _decoder(_Envelope).decode(await self._transport.post(body))
            if fault := envelope.error:
                raise translate(method, fault.code, fault.message, fault.data)
            return cast(T, _decoder(cast(Hashable, shape)).decode(envelope.result))
        except RateLimited as limited:
            # The limit is the connection's, so every caller waits.
            self._paused_until = now() + min(limited.retry_after or 1.0, _LONGEST_PAUSE_S)
            raise
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise BadReply(f"{method}: the RPC's reply is malformed ({error})") from None

    async def accounts(
        self,
        addresses: Sequence[Address],
        *,
        min_slot: int | None = None,
        commitment: Commitment = "confirmed",
    ) -> Accounts:
        """In order, with None where there is none. Up to 100 are read at one slot."""
        options = {"encoding": "base64", "commitment": commitment, "minContextSlot": min_slot or 0}
        slots: list[int] = []
        found: list[Account | None] = []
        for start in range(0, len(addresses), MAX_ACCOUNTS):
            batch = addresses[start : start + MAX_ACCOUNTS]
            page = await self.call("getMultipleAccounts", batch, options, shape=AtSlot[list[Account | None]])
            if len(page.value) != len(batch):
                raise BadReply("getMultipleAccounts: the RPC left accounts out")
            slots.append(page.context.slot)
            found += page.value
        return Accounts(min(slots, default=0), found)

    async def account(self, address: Address, *, min_slot: int | None = None) -> Account | None:
        return (await self.accounts([address], min_slot=min_slot)).accounts[0]

    async def balance(self, address: Address) -> int:
        account = await self.account(address)
        return account.lamports if account else 0

    async def program_accounts(
        self,
        program: Address,
        *,
        matching: Sequence[tuple[int, bytes]] = (),
        size: int | None = None,
        data_slice: tuple[int, int] | None = None,
    ) -> list[replies.KeyedAccount]:
        """`matching` lists (offset, bytes) that must all be equal; `data_slice` is (offset, length)."""
        filters: list[object] = [{"dataSize": size}] if size is not None else []
        filters += [{"memcmp": {"offset": at, "bytes": want, "encoding": "base64"}} for at, want in matching]
        options: dict[str, object] = {"encoding": "base64", "commitment": "confirmed", "filters": filters}
        if data_slice:
            options["dataSlice"] = {"offset": data_slice[0], "length": data_slice[1]}
        return await self.call("getProgramAccounts", program, options, shape=list[replies.KeyedAccount])

    async def largest_token_accounts(self, mint: Address) -> list[replies.TokenHolding]:
        shape = AtSlot[list[replies.TokenHolding]]
        return (
            await self.call("getTokenLargestAccounts", mint, {"commitment": "confirmed"}, shape=shape)
        ).value

    async def rent(self, size: int) -> int:
        return await self.call("getMinimumBalanceForRentExemption", size, shape=int)

    async def genesis_hash(self) -> str:
        return await self.call("getGenesisHash", shape=str)

    async def progress(self, commitment: Commitment = "confirmed") -> replies.EpochInfo:
        """The slot and the block height, from one moment."""
        return await self.call("getEpochInfo", {"commitment": commitment}, shape=replies.EpochInfo)

    async def blockhash(self) -> replies.Blockhash:
        shape = AtSlot[replies.Blockhash]
        return (await self.call("getLatestBlockhash", {"commitment": "confirmed"}, shape=shape)).value

    async def priority_fees(self, writable: Sequence[Address]) -> list[int]:
        """Micro-lamports a compute unit, one for each recent block."""
        rows = await self.call("getRecentPrioritizationFees", writable, shape=list[replies.PriorityFee])
        return [row.prioritization_fee for row in rows]

    async def send(self, transaction: bytes, *, preflight: bool = True) -> str:
        """Tried once: only the caller knows whether an earlier copy may still land."""
        options = {"encoding": "base64", "skipPreflight": not preflight, "preflightCommitment": "confirmed"}
        return await self.call("sendTransaction", transaction, options, shape=str, retry=False)

    async def simulate(self, transaction: bytes, *, accounts: Sequence[Address] = ()) -> replies.Simulation:
        wanted = {"encoding": "base64", "addresses": accounts}
        options = {"encoding": "base64", "commitment": "confirmed", "accounts": wanted}
        shape = AtSlot[replies.Simulation]
        return (await self.call("simulateTransaction", transaction, options, shape=shape)).value

    async def statuses(
        self, signatures: Sequence[str], *, search_history: bool = False
    ) -> AtSlot[list[replies.SignatureStatus | None]]:
        """Of up to 256 signatures."""
        options = {"searchTransactionHistory": search_history}
        shape = AtSlot[list[replies.SignatureStatus | None]]
        found = await self.call("getSignatureStatuses", signatures, options, shape=shape)
        if len(found.value) != len(signatures):
            raise BadReply("getSignatureStatuses: the RPC left signatures out")
        return found

    async def signatures(
        self, address: Address, *, until: str | None = None, min_slot: int | None = None
    ) -> AsyncGenerator[replies.SignatureInfo, None]:
        """Newest first, back to just after `until` or as far as the node remembers."""
        options = {
            "commitment": "confirmed",
            "limit": _SIGNATURES_PAGE,
            "until": until,
            "minContextSlot": min_slot,
        }

        async def next_page() -> list[replies.SignatureInfo]:
            try:
                return await self.call(
                    "getSignaturesForAddress", address, options, shape=list[replies.SignatureInfo]
                )
            except NoHistory:
                # A node refuses an `until` that never landed, or that it has forgotten.
                if options.pop("until", None) is None:
                    raise
                return await next_page()

        # A short page is not the end: some providers cap it under the limit.
        while page := await next_page():
            if page[-1].signature == options.get("before"):
                raise BadReply("getSignaturesForAddress: the RPC repeats a page")
            for row in page:
                if row.signature == until:
                    return
                yield row
            options["before"] = page[-1].signature

    async def transaction(self, signature: str) -> Transaction | None:
        """None while it is not confirmed, or where the node has forgotten it."""
        options = {"encoding": "json", "commitment": "confirmed", "maxSupportedTransactionVersion": 1}
        shape = cast(type[Transaction | None], Transaction | None)
        return await self.call("getTransaction", signature, options, shape=shape)
