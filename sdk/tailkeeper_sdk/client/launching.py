"""A launcher's side: signing in, and signing each transaction of a launch once it has been checked."""

from collections.abc import AsyncIterator
from typing import Protocol

from solders.keypair import Keypair
from solders.signature import Signature
from solders.transaction import Transaction

from tailkeeper_sdk.client.api import Client
from tailkeeper_sdk.client.steps import is_as_planned
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.replies import service
from tailkeeper_sdk.replies.launches import NewCoin, Plan, Progress, SignedStep, Step


class Wallet(Protocol):
    @property
    def address(self) -> str: ...

    async def sign(self, message: bytes) -> bytes: ...


class KeyWallet:
    def __init__(self, key: Keypair) -> None:
        self.address = str(key.pubkey())
        self._key = key

    async def sign(self, message: bytes) -> bytes:
        return bytes(self._key.sign_message(message))


class DemoWallet:
    """The funded wallet that the demo has built in."""

    def __init__(self, client: Client, address: str) -> None:
        self.address = address
        self._client = client

    @classmethod
    async def of(cls, client: Client) -> "DemoWallet":
        return cls(
            client, (await client.post("/demo/sign", service.Signature, service.Signable(b""))).address
        )

    async def sign(self, message: bytes) -> bytes:
        return (await self._client.post("/demo/sign", service.Signature, service.Signable(message))).signature


async def sign_in(client: Client, wallet: Wallet) -> None:
    challenge = await client.post("/auth/challenge", service.Challenge)
    # Otherwise one keeper could pass off another's challenge as its own.
    if challenge.domain != client.url.netloc.decode():
        raise BadData(f"the keeper asks to sign in to {challenge.domain!r}: use that address if you trust it")
    signature = await wallet.sign(challenge.message(wallet.address))
    await client.post(
        "/auth/sign-in", service.Session, service.Proof(challenge.nonce, wallet.address, signature)
    )


def is_as_asked(plan: Plan, coin: NewCoin) -> bool:
    """Whether the plan spends, pays and points as the launcher asked."""
    return (
        (plan.first_buy, plan.pot_seed, plan.script) == (coin.first_buy, coin.pot_seed, coin.script)
        and coin.payee in (None, plan.payee)
        and coin.uri.strip() in ("", plan.uri)
        and (coin.script is None or plan.pot_bps == coin.pot_bps)
    )


async def see_through(client: Client, wallet: Wallet, progress: Progress) -> AsyncIterator[Step]:
    """Signs and sends what is left, all by the first step's plan. Yields each step once it has landed."""
    plan = progress.sign.plan if progress.sign else None
    while offered := progress.sign:
        if offered.plan != plan or not is_as_planned(offered):
            raise BadData(
                "the keeper offered a transaction that is not the planned one, so it was not signed"
            )
        transaction = Transaction.from_bytes(offered.transaction)
        own = Signature.from_bytes(await wallet.sign(transaction.message_data()))
        signed = Transaction.populate(transaction.message, [own, *transaction.signatures[1:]])
        progress = await client.post(f"/launches/{progress.mint}/send", Progress, SignedStep(bytes(signed)))
        yield offered.step
