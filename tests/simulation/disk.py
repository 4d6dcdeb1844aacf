"""SQLite's commit, where a disk can be full and a process can die."""

import re
import sqlite3
from functools import partial
from unittest.mock import patch

from sqlalchemy import create_engine

from tests.simulation.loop import Killed

FULL = "database or disk is full"
_CHANGE = re.compile(r"(INSERT|UPDATE|DELETE) (?:INTO |FROM )?(\w+)")
_FIRST = create_engine("sqlite://")


def faulty_disk(weather):
    """While it is entered, each new connection of the keeper's is in that weather."""
    connect = partial(sqlite3.connect, factory=partial(_Connection, weather))
    return patch("sqlite3.dbapi2.connect", connect)


def warm_engine(*arguments, **options):
    """Compiling its statements again after each crash would be a seventh of a run's work."""
    engine = create_engine(*arguments, **options)
    engine.dialect, engine._compiled_cache = _FIRST.dialect, _FIRST._compiled_cache
    return engine


class _Cursor(sqlite3.Cursor):
    def execute(self, sql, *values):
        self.connection.note(sql)
        return super().execute(sql, *values)

    def executemany(self, sql, values):
        self.connection.note(sql)
        return super().executemany(sql, values)


class _Connection(sqlite3.Connection):
    def __init__(self, weather, *arguments, **options):
        super().__init__(*arguments, **options)
        self._weather, self._changes = weather, ()

    def cursor(self):
        return super().cursor(_Cursor)

    def executescript(self, script):
        # No simulated crash takes the operating system with it.
        return super().executescript(script.replace("synchronous=FULL", "synchronous=OFF"))

    def note(self, sql):
        if change := _CHANGE.match(sql):
            self._changes += (f"{change[1].lower()} {change[2]}",)
            if self._weather.on_change:
                self._weather.on_change(self, change[2])

    def rollback(self):
        self._changes = ()
        super().rollback()

    def commit(self):
        weather, changes, self._changes = self._weather, self._changes, ()
        if changes and not weather.reach(*(f"before {change}" for change in changes)):
            self.rollback()
            raise Killed
        # A nearly full disk still takes the writes that need no new page.
        if changes and weather.strikes("full disk", 0.8):
            self.rollback()
            raise sqlite3.OperationalError(FULL)
        super().commit()
        if changes and not weather.reach(*(f"after {change}" for change in changes)):
            raise Killed
