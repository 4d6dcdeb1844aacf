"""A PostgreSQL server for tests, on a free loopback port.

`postgres` is the session's server, `postgres_url` a new database on it, and `either` a `Database` of
each kind in turn. With `--postgres`, every database that any test opens is a PostgreSQL one, and a test
that is marked `on_both_databases` runs once more in that way.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from xprocess import ProcessStarter, XProcess

from tailkeeper.store.database import Database

# PostgreSQL refuses to run as root. The signal ends it with a test run that is killed.
_NOBODY = ["--reuid=nobody", "--regid=nogroup", "--clear-groups"] if os.geteuid() == 0 else []
_AS_ITS_USER = ["setpriv", *_NOBODY, "--pdeathsig=QUIT"]


class Server:
    def __init__(self, config, programs, folder, logs):
        self._config, self._programs, self._data, self._logs = config, programs, folder / "data", logs
        self._made = []
        self.password = f"pw-{secrets.token_hex(8)}"
        (folder / "password").write_text(self.password)
        for path in (folder, folder / "password") if _NOBODY else ():
            shutil.chown(path, "nobody")
        options = "--username=keeper", "--auth=scram-sha-256", "--pwfile=password", "--no-sync", "-EUTF8"
        initdb = [*_AS_ITS_USER, programs / "initdb", *options, "--no-locale", self._data]
        subprocess.run(initdb, cwd=folder, check=True, capture_output=True)
        # The machine outlives every crash here, and syncing would take most of the tests' time.
        with (self._data / "postgresql.conf").open("a") as settings:
            settings.write("fsync = off\n")
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.start()

    def start(self):
        where = "-D", self._data, "-h", "127.0.0.1", "-p", self.port, "-k", ""

        class Starter(ProcessStarter):
            pattern = "ready to accept connections"
            max_read_lines = 1000
            args = (*_AS_ITS_USER, self._programs / "postgres", *where)

        manager = XProcess(self._config, self._logs.mktemp("postgres"))
        manager.ensure("postgres", Starter)
        del self._config._extlogfiles["postgres"]  # or the plugin would read this log after it is closed
        (self._resources,) = manager.resources

    def crash(self):
        """With no checkpoint, so that the next start has to recover."""
        self._resources.popen.send_signal(signal.SIGQUIT)
        self._resources.popen.wait(30)
        self._resources.release()

    def url(self, name):
        return f"postgresql://keeper:{self.password}@127.0.0.1:{self.port}/{name}"

    def new_url(self):
        self._run(f"CREATE DATABASE {(name := 'test_' + secrets.token_hex(6))}")
        self._made.append(name)
        return self.url(name)

    def drop_all(self):
        """Soon, since files that have reached the disk are slow to delete."""
        while self._made:
            self._run(f"DROP DATABASE {self._made.pop()} WITH (FORCE)")

    def sync_to_disk(self):
        self._run("ALTER SYSTEM SET fsync = on", "SELECT pg_reload_conf()", "CHECKPOINT")

    def _run(self, *statements):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="open PostgreSQL wherever a test opens SQLite")


def pytest_configure(config):
    config.addinivalue_line("markers", "on_both_databases: run on SQLite, and again on PostgreSQL")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("on_both_databases"):
        metafunc.parametrize("_postgres_in_place_of_sqlite", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(scope="session")
def postgres(pytestconfig, tmpdir_factory):
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not (found and shutil.which("setpriv")):
        reason = "PostgreSQL's server is not installed (on Debian: apt install postgresql)"
        pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)
    # Not pytest's own folder, which the server's user may not enter.
    with tempfile.TemporaryDirectory() as folder:
        server = Server(pytestconfig, Path(found).resolve().parent, Path(folder), tmpdir_factory)
        yield server
        server.crash()


@pytest.fixture
def postgres_url(postgres):
    yield postgres.new_url()
    postgres.drop_all()


@pytest.fixture(params=["sqlite", "postgres"])
def either(request, tmp_path):
    if request.param == "sqlite":
        database = Database.open(tmp_path / "keeper.db")
    else:
        database = Database.connect(request.getfixturevalue("postgres_url"))
    with database:
        yield database


@pytest.fixture(autouse=True)
def _postgres_in_place_of_sqlite(request, monkeypatch):
    if not (request.config.getoption("--postgres") or getattr(request, "param", None) == "postgres"):
        yield
        return
    server, urls = request.getfixturevalue("postgres"), {}

    def open_(path, *, inline=False):
        urls[path] = urls.get(path) or server.new_url()
        return Database.connect(urls[path], inline=inline)

    monkeypatch.setattr(Database, "open", open_)
    monkeypatch.setattr(Database, "in_memory", lambda: open_(object(), inline=True))
    yield
    server.drop_all()
