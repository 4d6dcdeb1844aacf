"""A wallet with SOL, wrapped SOL and two coins on the real programs, and the good messages that it signs."""

from functools import cache

from solders.compute_budget import set_compute_unit_limit, set_compute_unit_price
from solders.keypair import Keypair
from solders.message import Message
from solders.transaction import Transaction
from solders.transaction_metadata import FailedTransactionMetadata

from tailkeeper.trading import build
from tailkeeper.trading.guard import Intent
from tailkeeper.trading.venue import Venue
from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS, POOL_SETTINGS, local_key
from tailkeeper_sdk.pump import curve
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, ata, create_ata, wrap, wsol_ata
from tests.pump.svm import SOL, Launched

KEY: Keypair = local_key("agent wallet")
WALLET, THIEF = KEY.pubkey(), local_key("thief").pubkey()
HELD = 10**12
BUDGET = [set_compute_unit_limit(400_000), set_compute_unit_price(1_000)]


class Stage:
    def __init__(self):
        world, key = Launched(), local_key("young mint")
        self.svm, self.graduated, self.young = world.svm, world.mint, key.pubkey()
        self.mints = (self.young, self.graduated)
        world.send(curve.create(self.young, world.user, world.creator, "Young", "YOUNG", ""), signers=[key])
        self.svm.airdrop(WALLET, 10 * SOL)
        self.svm.airdrop(THIEF, SOL)
        for mint in self.mints:
            buy = curve.buy(CURVE_SETTINGS, mint, WALLET, TOKEN_2022_PROGRAM, tokens=HELD, max_lamports=SOL)
            accounts = [create_ata(WALLET, owner, mint, TOKEN_2022_PROGRAM) for owner in (WALLET, THIEF)]
            world.send(*accounts, buy, signers=[KEY])
        world.send(*wrap(WALLET, SOL), signers=[KEY])
        world.graduate()
        self.own = [ata(WALLET, mint, TOKEN_2022_PROGRAM) for mint in self.mints]
        self.thiefs = [THIEF, *(ata(THIEF, mint, TOKEN_2022_PROGRAM) for mint in self.mints)]

    def good(self, name):
        """The intent, and the instructions that carry it out."""
        if name == "buy":
            intent = Intent("buy", WALLET, self.young, TOKEN_2022_PROGRAM, SOL // 20, 10**12)
            return intent, [*BUDGET, *build.buy(intent, CURVE_SETTINGS)]
        mint, settings = (self.young, CURVE_SETTINGS) if name == "sell" else (self.graduated, POOL_SETTINGS)
        intent = Intent("sell", WALLET, mint, TOKEN_2022_PROGRAM, HELD, 10**7)
        venue = Venue(settings, intent.program, None, None, True, HELD, None)
        return intent, [*BUDGET, *build.sell(intent, venue)]

    def message(self, instructions, payer=WALLET):
        return Message.new_with_blockhash(instructions, payer, self.svm.latest_blockhash())

    def run(self, message):
        """The accounts afterwards, by address; None if it fails."""
        result = self.svm.simulate_transaction(Transaction([KEY], message, message.recent_blockhash))
        return None if isinstance(result, FailedTransactionMetadata) else dict(result.post_accounts())

    def worth(self, accounts):
        """The wallet's SOL with its wrapped SOL, and its tokens of each coin."""
        wallet, wrapped, *coins = (
            accounts.get(address, self.svm.get_account(address))
            for address in (WALLET, wsol_ata(WALLET), *self.own)
        )
        held = [int.from_bytes(each.data[64:72], "little") if each.lamports else 0 for each in coins]
        return wallet.lamports + wrapped.lamports, dict(zip(self.mints, held, strict=True))


stage = cache(Stage)
