"""A bench's ledger as an RPC node, so that the keeper's own readers can read it."""

from typing import Any

from msgspec import json
from solders.account import Account
from solders.pubkey import Pubkey

from tailkeeper.building.ledger import Ledger


class LedgerTransport:
    """The ledger has one coin, so a search of the token program needs no filter."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    async def post(self, body: bytes) -> bytes:
        request, svm = json.decode(body), self._ledger.svm
        asked = request["params"][0]
        result: object
        if request["method"] == "getProgramAccounts":
            owned = svm.get_program_accounts(Pubkey.from_string(asked))
            result = [{"pubkey": str(address), "account": _shown(account)} for address, account in owned]
        else:
            found = (svm.get_account(Pubkey.from_string(address)) for address in asked)
            result = {
                "context": {"slot": self._ledger.slot},
                "value": [each and _shown(each) for each in found],
            }
        return json.encode({"result": result})

    async def aclose(self) -> None:
        pass


def _shown(account: Account) -> dict[str, Any]:
    return {"lamports": account.lamports, "owner": str(account.owner), "data": (account.data, "base64")}
