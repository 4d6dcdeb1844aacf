"""A LiteSVM on which pump.fun works: its real programs, and the accounts that its admins set up."""

import hashlib
import struct
from collections.abc import Iterator

from solders.account import Account
from solders.keypair import Keypair
from solders.litesvm import LiteSVM
from solders.pubkey import Pubkey
from solders.system_program import ID as SYSTEM_PROGRAM

from tailkeeper_sdk.anchor import discriminator
from tailkeeper_sdk.companion.deployment import UPGRADEABLE_LOADER, program_data_address
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.localnet.binaries import pump_programs
from tailkeeper_sdk.pump.accounts import Global, GlobalConfig
from tailkeeper_sdk.pump.addresses import FEE_PROGRAM, GLOBAL, GLOBAL_CONFIG, PUMP_PROGRAM, SWAP_PROGRAM
from tailkeeper_sdk.pump.maths import INITIAL_REAL_TOKENS, LAUNCH_RESERVES, SUPPLY
from tailkeeper_sdk.sysvars import SBPF_V3
from tailkeeper_sdk.tokens import LAMPORTS_PER_SOL, TOKEN_ACCOUNT_BYTES, TOKEN_PROGRAM, WSOL, pda, wsol_ata


def local_key(name: str) -> Keypair:
    """A key that anyone can derive. Never use one on a real cluster."""
    return Keypair.from_seed(hashlib.sha256(f"tailkeeper localnet {name}".encode()).digest())


ADMIN = local_key("admin")

# Both programs refuse a listed fee recipient unless the list is in byte order.
_RECIPIENTS = sorted((local_key(f"fee {n}").pubkey() for n in range(8)), key=bytes)
_BUYBACKS = [local_key(f"buyback {n}").pubkey() for n in range(8)]
_FEATURE_PROGRAM = Pubkey.from_string("Feature111111111111111111111111111111111111")
_BUYBACK_BPS = 5000
_MIGRATION_FEE = 15_000_001
# Mainnet's rates: from this market cap in SOL, the LP's, the protocol's and the creator's basis points.
_CURVE_TIERS = [(0, 0, 95, 30)]
_CREATOR_BPS_FROM = {
    420: 95, 1470: 90, 2460: 85, 3440: 80, 4420: 75, 9820: 70, 14_740: 65, 19_650: 60,
    24_560: 55, 29_470: 50, 34_380: 45, 39_300: 40, 44_210: 35, 49_120: 30, 54_030: 28, 58_940: 25,
    63_860: 23, 68_770: 20, 73_681: 18, 78_590: 15, 83_500: 13, 88_400: 10, 93_330: 8, 98_240: 5,
}  # fmt: skip
_POOL_TIERS = [(0, 2, 93, 30), *((cap, 20, 5, bps) for cap, bps in _CREATOR_BPS_FROM.items())]


def pump_svm() -> LiteSVM:
    """Its slot and its clock stand at 0, and no wallet is funded."""
    svm = LiteSVM()
    svm.warp_to_slot(0)
    for program, binary in pump_programs().items():
        place_program(svm, program, binary)
    rent = svm.minimum_balance_for_rent_exemption
    for address, owner, data in _pump_accounts(rent(TOKEN_ACCOUNT_BYTES)):
        svm.set_account(address, Account(rent(len(data)), data, owner))
    return svm


def seeded_addresses() -> list[Pubkey]:
    return [address for address, _, _ in _pump_accounts(0)]


def place_program(svm: LiteSVM, program: Pubkey, binary: bytes, authority: Pubkey | None = None) -> None:
    """Leaves the accounts that the upgradeable loader would. With no authority the program is final."""
    try:
        svm.add_program_with_loader(program, binary, UPGRADEABLE_LOADER)
    except Exception as error:  # solders has no class for this
        raise BadInput(f"the binary for {program} is not a program that Solana can load") from error
    if authority:
        address = program_data_address(program)
        placed = svm.get_account(address)
        assert placed is not None
        data = placed.data[:12] + b"\1" + bytes(authority) + binary
        svm.set_account(address, Account(placed.lamports, data, UPGRADEABLE_LOADER))


def _account(name: str, size: int, fields: dict[int, bytes]) -> bytes:
    """An Anchor account from its fields by offset. The rest is zero."""
    data = bytearray(size)
    for at, raw in {0: discriminator(f"account:{name}"), **fields}.items():
        data[at : at + len(raw)] = raw
    return bytes(data)


def _joined(keys: list[Pubkey]) -> bytes:
    return b"".join(map(bytes, keys))


_BUYBACK_FIELDS = _joined(_BUYBACKS) + struct.pack("<Q", _BUYBACK_BPS)
_GLOBAL = _account(
    "Global",
    1088,
    {
        8: b"\1",  # initialised
        41: bytes(_RECIPIENTS[0]),
        73: struct.pack("<4Q", LAUNCH_RESERVES.tokens, LAUNCH_RESERVES.sol, INITIAL_REAL_TOKENS, SUPPLY),
        113: bytes(local_key("withdraw authority").pubkey()),
        145: struct.pack("<?Q", True, _MIGRATION_FEE),
        162: _joined(_RECIPIENTS[1:]),
        450: b"\1",  # create_v2 is on
        741: _BUYBACK_FIELDS,
    },
)
_BOOST_ON = {939: b"\1"}
_GLOBAL_CONFIG = _account("GlobalConfig", 949, {57: _joined(_RECIPIENTS), 643: _BUYBACK_FIELDS, **_BOOST_ON})

# What a client would read from this chain, for code that drives the SVM directly.
CURVE_SETTINGS = Global.from_bytes(_GLOBAL)
POOL_SETTINGS = GlobalConfig.from_bytes(_GLOBAL_CONFIG)


def _pump_accounts(token_rent: int) -> Iterator[tuple[Pubkey, Pubkey, bytes]]:
    yield GLOBAL, PUMP_PROGRAM, _GLOBAL
    yield GLOBAL_CONFIG, SWAP_PROGRAM, _GLOBAL_CONFIG
    yield SBPF_V3, _FEATURE_PROGRAM, struct.pack("<?Q", True, 0)  # active since slot 0
    yield WSOL, TOKEN_PROGRAM, struct.pack("<44xB?36x", 9, True)
    for program, tiers in ((PUMP_PROGRAM, _CURVE_TIERS), (SWAP_PROGRAM, _POOL_TIERS)):
        address, bump = Pubkey.find_program_address([b"fee_config", bytes(program)], FEE_PROGRAM)
        table = struct.pack("<I", len(tiers))
        table += b"".join(struct.pack("<Q8x3Q", cap * LAMPORTS_PER_SOL, *rates) for cap, *rates in tiers)
        yield address, FEE_PROGRAM, _account("FeeConfig", 4097, {8: bytes([bump]), 65: table})
        yield (
            pda(program, b"global_volume_accumulator"),
            program,
            _account("GlobalVolumeAccumulator", 544, {}),
        )
    for owner in _RECIPIENTS + _BUYBACKS:
        yield owner, SYSTEM_PROGRAM, b""
        empty = bytes(WSOL) + bytes(owner) + struct.pack("<44xBIQ44x", 1, 1, token_rent)
        yield wsol_ata(owner), TOKEN_PROGRAM, empty
