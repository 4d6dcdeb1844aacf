"""Stock solana-py parses every reply strictly, with the node's own types."""

import pytest
from solana.rpc.async_api import AsyncClient
from solana.rpc.commitment import Confirmed
from solana.rpc.core import RPCException
from solana.rpc.models import MemcmpOpts, TokenAccountOpts
from solana.rpc.websocket_api import SolanaWsClient
from solders.keypair import Keypair
from solders.message import MessageV0
from solders.rpc.config import RpcTransactionLogsFilterMentions
from solders.transaction import VersionedTransaction

from tailkeeper_sdk.pump.addresses import curve_address
from tailkeeper_sdk.tokens import TOKEN_2022_PROGRAM, ata
from tests.localnet.client import SOL, Client, pay


@pytest.fixture
async def client(localnet):
    async with AsyncClient(localnet.url, commitment=Confirmed) as client:
        yield client


async def signed(client, instructions, wallet):
    blockhash = (await client.get_latest_blockhash()).value.blockhash
    return VersionedTransaction(MessageV0.try_compile(wallet.pubkey(), instructions, [], blockhash), [wallet])


async def test_it_buys_a_coin_and_reads_the_trade_back(client, localnet):
    wallet, rpc = Keypair(), Client(localnet)
    await client.confirm_transaction((await client.request_airdrop(wallet.pubkey(), 5 * SOL)).value)
    mint = rpc.launch(wallet)
    held = ata(wallet.pubkey(), mint, TOKEN_2022_PROGRAM)
    buy = await signed(client, rpc.buying(wallet, mint, 10**12), wallet)
    assert (await client.simulate_transaction(buy)).value.units_consumed > 10_000
    assert (await client.get_fee_for_message(buy.message)).value == 5000
    signature = (await client.send_transaction(buy)).value
    assert (await client.confirm_transaction(signature)).value[0].err is None

    for encoding in ("json", "base64"):
        landed = (
            await client.get_transaction(signature, encoding, max_supported_transaction_version=0)
        ).value
        assert str(10**12) in [
            row.ui_token_amount.amount for row in landed.transaction.meta.post_token_balances
        ]
    assert (await client.get_signatures_for_address(mint)).value[0].signature == signature
    assert (await client.get_block_time(landed.slot)).value == landed.block_time
    assert (await client.get_token_account_balance(held)).value.ui_amount == 1e6
    assert (await client.get_token_largest_accounts(mint)).value[1].address == held
    assert (await client.get_token_accounts_by_owner(wallet.pubkey(), TokenAccountOpts(mint=mint))).value[
        0
    ].pubkey == held
    holders = await client.get_program_accounts(
        TOKEN_2022_PROGRAM, encoding="base64", filters=[MemcmpOpts(offset=0, bytes=str(mint))]
    )
    assert len(holders.value) == 2
    found = (await client.get_multiple_accounts([curve_address(mint), Keypair().pubkey()])).value
    assert found == [(await client.get_account_info(curve_address(mint))).value, None]


async def test_it_reads_the_cluster(client):
    assert await client.is_connected()
    info = (await client.get_epoch_info()).value
    assert (await client.get_slot()).value >= info.absolute_slot
    assert (await client.get_block_height()).value >= info.block_height
    assert (await client.get_minimum_balance_for_rent_exemption(0)).value == 890_880
    assert (await client.get_first_available_block()).value == 0
    assert (await client.get_version()).value.solana_core
    assert any(bytes((await client.get_genesis_hash()).value))


async def test_it_understands_a_failed_preflight(client, localnet):
    wallet = Client(localnet).wallet(SOL)
    with pytest.raises(RPCException) as refusal:
        await client.send_transaction(await signed(client, [pay(wallet, lamports=2 * SOL)], wallet))
    assert refusal.value.args[0].data.err.err.code == 1


async def test_it_subscribes(client, localnet):
    wallet = Client(localnet).wallet()
    sent = await signed(client, [pay(wallet)], wallet)
    async with SolanaWsClient(localnet.ws_url) as socket:
        mentions = RpcTransactionLogsFilterMentions(wallet.pubkey())
        await socket.logs_subscribe(filter_=mentions, commitment=Confirmed)
        await socket.account_subscribe(pubkey=wallet.pubkey(), commitment=Confirmed, encoding="base64")
        await socket.signature_subscribe(signature=sent.signatures[0], commitment=Confirmed)
        await client.send_transaction(sent)
        slots = await socket.slot_subscribe()
        kinds = [type(await socket.recv()).__name__ for _ in range(4)]
        await socket.unsubscribe(slots)
    assert kinds == [f"{kind}Notification" for kind in ("Logs", "Signature", "Account", "Slot")]
