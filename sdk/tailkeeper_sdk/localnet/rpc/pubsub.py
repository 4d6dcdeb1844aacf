"""Websocket subscriptions."""

from collections import defaultdict
from functools import partial
from itertools import count
from typing import Literal, NamedTuple

from msgspec import Struct
from solders.pubkey import Pubkey
from solders.signature import Signature
from starlette.websockets import WebSocket

from tailkeeper_sdk.localnet.chain import Chain, Commitment, Slot
from tailkeeper_sdk.localnet.outbox import Outbox
from tailkeeper_sdk.localnet.records import Stored
from tailkeeper_sdk.localnet.rpc import render
from tailkeeper_sdk.localnet.rpc.protocol import BadParams, Config, Fault, Methods, encode
from tailkeeper_sdk.localnet.rpc.render import AccountConfig

# The kind, whether it waits for finality, and the address or signature. None is everything.
_Topic = tuple[str, bool, Pubkey | bytes | None]


class _Mentions(Struct, frozen=True):
    mentions: list[Pubkey]


class _Subscription(NamedTuple):
    client: "_Client"
    number: int
    config: Config


class PubSub:
    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.numbers = count()
        self.topics: defaultdict[_Topic, set[_Subscription]] = defaultdict(set)
        chain.on_confirmed.append(partial(self._publish, "confirmed"))
        chain.on_finalized.append(partial(self._publish, "finalized"))

    async def serve(self, socket: WebSocket) -> None:
        client = _Client(self, Outbox(socket))
        try:
            await client.outbox.serve(client.answer)
        finally:
            for number in list(client.subscriptions):
                client.cancel(number)

    def _listeners(self, topic: _Topic) -> tuple[_Subscription, ...]:
        return tuple(self.topics.get(topic, ()))

    def _publish(self, level: Commitment, slot: Slot) -> None:
        if not self.topics:
            return
        number, final = slot.block.slot, level == "finalized"
        for signature, keys, outcome in slot.landed:
            for subject in (None, *keys):
                for listener in self._listeners(("logs", final, subject)):
                    value = {"signature": Signature(signature), "err": outcome.err, "logs": outcome.logs}
                    listener.client.notify(listener.number, _at(number, value))
            for listener in self._listeners(("signature", final, signature)):
                listener.client.settle(listener.number, number, outcome.err)
        for address in slot.replaced:
            for listener in self._listeners(("account", final, address)):
                listener.client.notify(listener.number, _at(number, self._account(address, listener.config)))
        for listener in self._listeners(("slot", final, None)):
            result = {"parent": number - 1, "root": self.chain.finalized.slot, "slot": number}
            listener.client.notify(listener.number, result)

    def _account(self, address: Pubkey, config: Config) -> object:
        assert isinstance(config, AccountConfig)
        (account,) = self.chain.accounts(config.commitment, address)
        account = account or Stored(0, b"", Pubkey.default())
        try:
            return render.account(account, config)
        except Fault:  # too long for base58
            return render.account(account, AccountConfig(encoding="base64", data_slice=config.data_slice))


def _at(slot: int, value: object) -> object:
    return {"context": {"slot": slot}, "value": value}


class _Client:
    def __init__(self, hub: PubSub, outbox: Outbox) -> None:
        self._hub = hub
        self.outbox = outbox
        self.subscriptions: dict[int, tuple[_Topic, _Subscription]] = {}
        self._already_landed: list[tuple[int, int, object]] = []

    def answer(self, frame: bytes | str) -> None:
        if reply := _METHODS.answer(self, frame):
            self.outbox.send(reply)
        while self._already_landed:  # after the reply, which tells the client the subscription's number
            self.settle(*self._already_landed.pop())

    def notify(self, number: int, result: object) -> None:
        (kind, _, _), _ = self.subscriptions[number]
        params = {"result": result, "subscription": number}
        self.outbox.send(encode({"jsonrpc": "2.0", "method": f"{kind}Notification", "params": params}))

    def settle(self, number: int, slot: int, err: object) -> None:
        if number in self.subscriptions:
            self.notify(number, _at(slot, {"err": err}))
            self.cancel(number)

    def cancel(self, number: int) -> bool:
        if number not in self.subscriptions:
            raise BadParams("Invalid subscription id.")
        topic, subscription = self.subscriptions.pop(number)
        self._hub.topics[topic].remove(subscription)
        if not self._hub.topics[topic]:
            del self._hub.topics[topic]
        return True

    def _subscribe(self, kind: str, subject: Pubkey | bytes | None, config: Config) -> int:
        topic = (kind, config.commitment == "finalized", subject)
        for existing in self._hub.topics[topic]:
            if existing.client is self and existing.config == config:
                return existing.number  # as a node does, so one unsubscribe ends both
        subscription = _Subscription(self, next(self._hub.numbers), config)
        self._hub.topics[topic].add(subscription)
        self.subscriptions[subscription.number] = topic, subscription
        return subscription.number

    def logs_subscribe(self, only: Literal["all", "allWithVotes"] | _Mentions, config: Config) -> int:
        if isinstance(only, _Mentions) and len(only.mentions) != 1:
            raise BadParams("Invalid Request: Only 1 address supported")
        return self._subscribe("logs", only.mentions[0] if isinstance(only, _Mentions) else None, config)

    def signature_subscribe(self, signature: Signature, config: Config) -> int:
        number, chain = self._subscribe("signature", bytes(signature), config), self._hub.chain
        status = chain.store.status(bytes(signature))
        if status and status.block.slot <= chain.block(config.commitment).slot:
            self._already_landed.append((number, status.block.slot, status.err))
        return number

    def account_subscribe(self, address: Pubkey, config: AccountConfig) -> int:
        return self._subscribe("account", address, config)

    def slot_subscribe(self) -> int:
        return self._subscribe("slot", None, Config("confirmed"))

    def logs_unsubscribe(self, number: int) -> bool:
        return self.cancel(number)

    def signature_unsubscribe(self, number: int) -> bool:
        return self.cancel(number)

    def account_unsubscribe(self, number: int) -> bool:
        return self.cancel(number)

    def slot_unsubscribe(self, number: int) -> bool:
        return self.cancel(number)


_METHODS = Methods[_Client](
    getattr(_Client, f"{kind}_{verb}")
    for kind in ("logs", "signature", "account", "slot")
    for verb in ("subscribe", "unsubscribe")
)
