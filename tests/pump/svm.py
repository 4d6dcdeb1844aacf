"""One coin on the real pump.fun programs, driven through the SDK."""

from solders.compute_budget import set_compute_unit_limit
from solders.transaction import Transaction
from solders.transaction_metadata import FailedTransactionMetadata

from tailkeeper_sdk.localnet.genesis import CURVE_SETTINGS, POOL_SETTINGS, local_key, pump_svm
from tailkeeper_sdk.pump import addresses, curve, events
from tailkeeper_sdk.pump.accounts import Curve, FeeConfig, Pool, trade_fees
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, Mint, TokenAccount, ata, create_ata, wrap, wsol_ata

SOL = 10**9
ANY = 2**64 - 1
SIGNATURE_FEE = 5000


class Launched:
    def __init__(self, name="Test coin", symbol="TEST", uri="ipfs://test"):
        self.svm = pump_svm()
        self.wallet, mint = local_key("user"), local_key("mint")
        self.user, self.mint, self.creator = (
            self.wallet.pubkey(),
            mint.pubkey(),
            local_key("creator").pubkey(),
        )
        self.who = (self.mint, self.user, TOKEN_2022_PROGRAM)
        self.svm.airdrop(self.user, 100_000 * SOL)
        create = curve.create(self.mint, self.user, self.creator, name, symbol, uri)
        self.send(create, create_ata(self.user, self.user, self.mint, TOKEN_2022_PROGRAM), signers=[mint])

    def send(self, *instructions, signers=()):
        self.svm.expire_blockhash()
        sent = Transaction.new_signed_with_payer(
            [set_compute_unit_limit(curve.MIGRATE_COMPUTE_UNITS), *instructions],
            self.user,
            [self.wallet, *signers],
            self.svm.latest_blockhash(),
        )
        self.meta, self.keys = self.svm.send_transaction(sent), sent.message.account_keys
        assert not isinstance(self.meta, FailedTransactionMetadata), self.meta
        return self.logged()

    def logged(self):
        return events.events_from_logs(self.meta.logs())

    def called(self):
        inner = [call.instruction() for group in self.meta.inner_instructions() for call in group]
        found = [events.event_from_instruction(str(self.keys[i.program_id_index]), i.data) for i in inner]
        return [event for event in found if event]

    def data(self, address):
        return self.svm.get_account(address).data

    def amount(self, address):
        return TokenAccount.from_bytes(self.data(address)).amount

    def tokens(self):
        return self.amount(ata(self.user, self.mint, TOKEN_2022_PROGRAM))

    def lamports(self):
        """The user's SOL, wrapped or not."""
        return self.svm.get_balance(self.user) + (self.svm.get_balance(wsol_ata(self.user)) or 0)

    def curve(self):
        return Curve.from_bytes(self.data(addresses.curve_address(self.mint)))

    def pool(self):
        return Pool.from_bytes(self.data(addresses.pool_address(self.mint)))

    def terms(self):
        """The reserves and the fees of the next trade, wherever the coin trades."""
        if self.curve().complete:
            venue, settings, schedule = self.pool(), POOL_SETTINGS, addresses.POOL_FEE_CONFIG
            reserves = venue.reserves(
                sol_in_vault=self.amount(venue.sol_vault), tokens_in_vault=self.amount(venue.token_vault)
            )
        else:
            venue, settings, schedule = self.curve(), CURVE_SETTINGS, addresses.CURVE_FEE_CONFIG
            reserves = venue.reserves
        supply = Mint.from_bytes(self.data(self.mint)).supply
        return reserves, trade_fees(
            settings, FeeConfig.from_bytes(self.data(schedule)), venue, reserves, supply
        )

    def buy_out(self):
        return self.send(
            curve.buy(CURVE_SETTINGS, *self.who, tokens=self.curve().real_tokens, max_lamports=ANY)
        )

    def graduate(self):
        self.buy_out()
        self.send(*wrap(self.user, 50_000 * SOL))
        return self.send(curve.migrate(CURVE_SETTINGS, *self.who))
