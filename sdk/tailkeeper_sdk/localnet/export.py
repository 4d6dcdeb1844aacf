"""The local chain's pump.fun, in the files that `solana-test-validator --account-dir` loads."""

from collections.abc import Iterator

import msgspec

from tailkeeper_sdk.companion.deployment import program_data_address
from tailkeeper_sdk.localnet.binaries import pump_programs
from tailkeeper_sdk.localnet.genesis import pump_svm, seeded_addresses
from tailkeeper_sdk.sysvars import SBPF_V3


def account_files() -> Iterator[tuple[str, bytes]]:
    svm, programs = pump_svm(), list(pump_programs())
    seeded = set(seeded_addresses()) - {SBPF_V3}  # a validator has its own features
    for address in (*programs, *map(program_data_address, programs), *seeded):
        account = svm.get_account(address)
        assert account is not None
        fields = {
            "lamports": account.lamports,
            "data": [account.data, "base64"],
            "owner": str(account.owner),
            "executable": account.executable,
            "rentEpoch": 0,
        }
        yield f"{address}.json", msgspec.json.encode({"pubkey": str(address), "account": fields})
