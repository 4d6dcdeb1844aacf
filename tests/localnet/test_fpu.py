import sqlite3
from contextlib import closing

from tailkeeper_sdk.localnet.fpu import clear_fpu
from tests.pump.svm import Launched


def test_sqlite_reads_floats_rightly_after_litesvm_has_run():
    Launched()
    clear_fpu()
    with closing(sqlite3.connect(":memory:")) as database:
        query = "SELECT cast(?1 AS TEXT), ?1 <= 1000, ?1 > 1000"
        assert database.execute(query, (1008.5,)).fetchone() == ("1008.5", 0, 1)
