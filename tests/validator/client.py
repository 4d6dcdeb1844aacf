from solders.keypair import Keypair

from tests.localnet.client import CONFIRMED, SOL, until
from tests.trading.rig import Whale


class Patient(Whale):
    """Waits for each transaction, since only our own chain confirms at once."""

    def confirmed(self, signature):
        until(lambda: (self.status(signature) or {}).get("confirmationStatus") in ("confirmed", "finalized"))
        return signature

    def wallet(self, lamports=1000 * SOL, key=None):
        key = key or Keypair()
        self.confirmed(self("requestAirdrop", key.pubkey(), lamports, CONFIRMED))
        return key

    def send(self, instructions, *signers, **options):
        return self.confirmed(super().send(instructions, *signers, **options))
