"""The local chain's RPC as a `Transport`, with all that can go wrong between a keeper and a leader."""

import asyncio
import hashlib
import json
from contextvars import Context

from solders.compute_budget import ID as COMPUTE_BUDGET

from tailkeeper_sdk.companion.step import STEP
from tailkeeper_sdk.localnet.server import _METHODS
from tailkeeper_sdk.pump import curve, swap
from tailkeeper_sdk.pump.events import LOG_TRUNCATED
from tailkeeper_sdk.rpc import RateLimited, Unreachable
from tailkeeper_sdk.tail import DECIDE

SLOT_S = 0.4
_DEADLINE_S = 30
_KINDS = {DECIDE: "decide", STEP: "step", curve.SPEND: "buy", curve.SELL: "sell", swap.SELL: "sell"}


def kind_of(transaction):
    message = transaction.message
    calls = [c for c in message.instructions if message.account_keys[c.program_id_index] != COMPUTE_BUDGET]
    if kinds := [_KINDS[call.data[:8]] for call in calls if call.data[:8] in _KINDS]:
        return kinds[0]
    return "transfer" if len(calls) == 1 and len(calls[0].accounts) == 2 else "upkeep"


def cut(logs):
    return [*logs[:3], LOG_TRUNCATED]


class HonestNode:
    def __init__(self, chain):
        self.chain = chain
        self._sealed_at = 0.0

    def tick(self):
        """Empty slots are made only when somebody looks."""
        if (now := asyncio.get_running_loop().time()) >= self._sealed_at + SLOT_S:
            self._sealed_at = now
            self.chain.seal()

    async def post(self, body):
        self.tick()
        return _METHODS.answer(self.chain, body)

    async def aclose(self):
        pass


class _Forwarding:
    """The chain as `sendTransaction` sees it: what passes preflight only sets out for a leader."""

    def __init__(self, chain, forward):
        self._chain, self.execute = chain, forward

    def __getattr__(self, name):
        return getattr(self._chain, name)

    def seal(self):
        pass


class Node(HonestNode):
    def __init__(self, chain, weather, front_run):
        super().__init__(chain)
        self.trace = hashlib.sha256()
        """Of every request and its time: two runs that agree here were the same run."""
        self._weather = weather
        self._front_run = front_run
        self._on_a_fork = set()

    async def post(self, body):
        weather, random = self._weather, self._weather.random
        self.trace.update(b"%f %b" % (asyncio.get_running_loop().time(), body))
        if weather.strikes("slow node", 0.5):
            await asyncio.sleep(random.uniform(0, _DEADLINE_S))
        if not weather.is_alive():
            raise asyncio.CancelledError
        try:
            return self._answer(body)
        finally:
            await asyncio.sleep(random.uniform(0.01, 0.2))

    def _answer(self, body):
        weather = self._weather
        if weather.strikes("outage"):
            raise Unreachable("the RPC did not answer")
        if weather.strikes("rate limit", 0.3):
            raise RateLimited(weather.random.choice([None, 10]))
        if weather.strikes("bare errors", 0.5):
            code = weather.random.choice([-32002, -32005, -32016, -32603])
            return json.dumps({"error": {"code": code, "message": "no"}}).encode()
        reply = self._serve(body)
        if weather.strikes("lost replies", 0.5):
            raise Unreachable("the RPC did not answer")
        return reply[: len(reply) // 2] if weather.strikes("torn replies", 0.3) else reply

    def _serve(self, body):
        self.tick()
        # One node of several behind a balancer has got only as far as what is final.
        if behind := self._weather.strikes("node behind", 0.7):
            body = body.replace(b'"confirmed"', b'"finalized"')
        sending = b'"sendTransaction"' in body
        reply = _METHODS.answer(_Forwarding(self.chain, self._forward) if sending else self.chain, body)
        if b'"getSignatureStatuses"' in body and (behind or self._on_a_fork):
            return self._statuses(json.loads(body)["params"][0], json.loads(reply), behind)
        if b'"getTransaction"' in body and b"logMessages" in reply and self._weather.strikes("cut logs"):
            parsed = json.loads(reply)
            parsed["result"]["meta"]["logMessages"] = cut(parsed["result"]["meta"]["logMessages"])
            return json.dumps(parsed).encode()
        return reply

    def _statuses(self, signatures, reply, behind):
        result, slot = reply["result"], self.chain.block("finalized" if behind else "confirmed").slot
        processed = {"slot": slot, "err": None, "confirmations": 0, "confirmationStatus": "processed"}
        result["context"]["slot"] = slot
        result["value"] = [
            status if status and status["slot"] <= slot else processed if each in self._on_a_fork else None
            for each, status in zip(signatures, result["value"], strict=True)
        ]
        return json.dumps(reply).encode()

    def _forward(self, transaction):
        weather, kind, loop = self._weather, kind_of(transaction), asyncio.get_running_loop()
        signature = str(transaction.signatures[0])
        if not weather.reach(f"before send {kind}"):
            return
        if weather.strikes("rollbacks"):
            self._on_a_fork.add(signature)
            loop.call_later(10, self._on_a_fork.discard, signature, context=Context())
        elif not weather.strikes("drops"):
            delay = weather.random.uniform(20, 70) if weather.strikes("late landings") else SLOT_S
            loop.call_later(delay, self._land, transaction, kind, context=Context())
        weather.reach(f"after send {kind}")

    def _land(self, transaction, kind):
        self.tick()
        if self.chain.store.has(bytes(transaction.signatures[0])):
            return
        if kind in ("buy", "sell") and self._weather.strikes("front-running"):
            self._front_run(transaction.message.account_keys, kind)
        self.chain.execute(transaction)
        self.chain.seal()
