"""The operator's income against costs, for `/metrics`. The totals outlast a restart."""

from prometheus_client import Gauge

from tailkeeper.metrics import REGISTRY
from tailkeeper.store import books
from tailkeeper.store.database import Database


def _gauge(name: str, about: str, *labels: str) -> Gauge:
    return Gauge(f"tailkeeper_{name}", about, labels, registry=REGISTRY)


_INCOME = _gauge("income_lamports", "Bills paid, less the builders' shares")
_BUILDERS = _gauge("builders_share_lamports", "The builders' shares of the bills")
_TRANSACTIONS = _gauge("transaction_cost_lamports", "Fees of the companions' transactions")
_MODELS = _gauge("model_cost_lamports", "What the models cost at the configured prices", "use")
_TOKENS = _gauge("model_tokens", "Tokens that the models read and wrote", "use")


async def publish(database: Database) -> None:
    totals = await database.read(books.totals)
    _INCOME.set(totals.income)
    _BUILDERS.set(totals.builders)
    _TRANSACTIONS.set(totals.transactions)
    for use, lamports in totals.models.items():
        _MODELS.labels(use).set(lamports)
        _TOKENS.labels(use).set(totals.tokens[use])
