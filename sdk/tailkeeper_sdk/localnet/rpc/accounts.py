"""Methods that read accounts."""

from collections.abc import Iterator

from msgspec import Struct
from solders.pubkey import Pubkey

from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.localnet.chain import Chain
from tailkeeper_sdk.localnet.records import Stored
from tailkeeper_sdk.localnet.rpc import render
from tailkeeper_sdk.localnet.rpc.protocol import BadParams, Config, Count, Json, at_most, in_context
from tailkeeper_sdk.localnet.rpc.render import AccountConfig
from tailkeeper_sdk.tokens import TOKEN_PROGRAMS, Mint, TokenAccount

_MOST_ACCOUNTS = 100
_MOST_FILTERS = 4
_MOST_MEMCMP_BYTES = 128
_LARGEST = 20
_MINT_AT, _HOLDER_AT = 0, 32


class _Memcmp(Struct, frozen=True):
    offset: Count
    bytes: str | list[int]
    encoding: render.Binary = "base58"


class _Filter(Struct, frozen=True, rename="camel"):
    data_size: Count | None = None
    memcmp: _Memcmp | None = None


class _ScanConfig(AccountConfig, frozen=True):
    filters: tuple[_Filter, ...] = ()
    with_context: bool = False


class _TokenFilter(Struct, frozen=True, rename="camel"):
    mint: Pubkey | None = None
    program_id: Pubkey | None = None


def _scan(
    chain: Chain, config: Config, program: Pubkey, matches: list[tuple[int, bytes]]
) -> Iterator[tuple[Pubkey, Stored]]:
    keys = {at: want for at, want in matches if len(want) == 32 and program in TOKEN_PROGRAMS}
    found = chain.store.owned_by(program, mint=keys.get(_MINT_AT), holder=keys.get(_HOLDER_AT))
    for address, account in (found | chain.undone(config.commitment)).items():
        if account and account.owner == program and all(account.data.startswith(w, at) for at, w in matches):
            yield address, account


def _mint(chain: Chain, config: Config, address: Pubkey) -> tuple[Pubkey, Mint]:
    """Its token program, and its fields."""
    (account,) = chain.accounts(config.commitment, address)
    if account is None:
        raise BadParams("Invalid param: could not find mint")
    try:
        return account.owner, Mint.from_bytes(account.data if account.owner in TOKEN_PROGRAMS else b"")
    except BadData:
        raise BadParams("Invalid param: not a Token mint") from None


def _wanted(memcmp: _Memcmp) -> tuple[int, bytes]:
    raw = memcmp.bytes
    if isinstance(raw, list) and not all(0 <= byte <= 255 for byte in raw):
        raise BadParams("Invalid param: a filter's bytes are not bytes")
    wanted = render.decoded(raw, memcmp.encoding) if isinstance(raw, str) else bytes(raw)
    if len(wanted) > _MOST_MEMCMP_BYTES:
        raise BadParams("Invalid param: DataTooLarge")
    return memcmp.offset, wanted


def get_account_info(chain: Chain, address: Pubkey, config: AccountConfig) -> Json:
    return in_context(
        config.block(chain), render.account(chain.accounts(config.commitment, address)[0], config)
    )


def get_multiple_accounts(chain: Chain, keys: list[Pubkey], config: AccountConfig) -> Json:
    at_most(_MOST_ACCOUNTS, keys)
    accounts = chain.accounts(config.commitment, *keys)
    return in_context(config.block(chain), [render.account(found, config, "base64") for found in accounts])


def get_balance(chain: Chain, address: Pubkey, config: Config) -> Json:
    (account,) = chain.accounts(config.commitment, address)
    return in_context(config.block(chain), account.lamports if account else 0)


def get_program_accounts(chain: Chain, program: Pubkey, config: _ScanConfig) -> object:
    if len(config.filters) > _MOST_FILTERS:
        raise BadParams(f"Too many filters provided; max {_MOST_FILTERS}")
    block = config.block(chain)
    matches = [_wanted(rule.memcmp) for rule in config.filters if rule.memcmp]
    sizes = [rule.data_size for rule in config.filters if rule.data_size is not None]
    rows = [
        {"pubkey": address, "account": render.account(account, config)}
        for address, account in _scan(chain, config, program, matches)
        if all(len(account.data) == size for size in sizes)
    ]
    return in_context(block, rows) if config.with_context else rows


def get_token_account_balance(chain: Chain, address: Pubkey, config: Config) -> Json:
    (account,) = chain.accounts(config.commitment, address)
    if not (account and account.holds_tokens):
        raise BadParams(f"Invalid param: {'not a Token account' if account else 'could not find account'}")
    held = TokenAccount.from_bytes(account.data)
    _, mint = _mint(chain, config, held.mint)
    return in_context(config.block(chain), render.token_amount(held.amount, mint.decimals))


def get_token_supply(chain: Chain, address: Pubkey, config: Config) -> Json:
    _, mint = _mint(chain, config, address)
    return in_context(config.block(chain), render.token_amount(mint.supply, mint.decimals))


def get_token_accounts_by_owner(
    chain: Chain, owner: Pubkey, only: _TokenFilter, config: AccountConfig
) -> Json:
    program = _mint(chain, config, only.mint)[0] if only.mint else only.program_id
    if program not in TOKEN_PROGRAMS or program is None:
        raise BadParams("Invalid param: unrecognized Token program id")
    matches = [(_HOLDER_AT, bytes(owner)), (_MINT_AT, bytes(only.mint or b""))]
    rows = [
        {"pubkey": address, "account": render.account(account, config)}
        for address, account in _scan(chain, config, program, matches)
        if account.holds_tokens
    ]
    return in_context(config.block(chain), rows)


def get_token_largest_accounts(chain: Chain, address: Pubkey, config: Config) -> Json:
    program, mint = _mint(chain, config, address)
    amounts = {
        holder: TokenAccount.from_bytes(account.data).amount
        for holder, account in _scan(chain, config, program, [(_MINT_AT, bytes(address))])
        if account.holds_tokens
    }
    largest = sorted(amounts, key=amounts.__getitem__, reverse=True)[:_LARGEST]
    rows = [{"address": holder, **render.token_amount(amounts[holder], mint.decimals)} for holder in largest]
    return in_context(config.block(chain), rows)


METHODS = (
    get_account_info,
    get_multiple_accounts,
    get_balance,
    get_program_accounts,
    get_token_account_balance,
    get_token_supply,
    get_token_accounts_by_owner,
    get_token_largest_accounts,
)
