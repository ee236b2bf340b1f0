"""The registry's SQLite file: its format, and transactions whose failures name their cause."""

import contextlib
import os
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from metaheur.contracts.errors import InputError, RegistryError

Storage = str | os.PathLike[str]

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"mhrg")
_BUSY_SECONDS = 120

_TABLES = (
    """runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
        state TEXT NOT NULL, settings TEXT NOT NULL, versions TEXT NOT NULL,
        created TEXT NOT NULL, updated TEXT NOT NULL, revision INTEGER NOT NULL DEFAULT 0,
        owner TEXT, nfev INTEGER NOT NULL DEFAULT 0, result TEXT,
        details TEXT NOT NULL DEFAULT '{}', history BLOB)""",
    """chunks (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, first INTEGER NOT NULL,
        count INTEGER NOT NULL, checksum INTEGER NOT NULL, best_point BLOB NOT NULL,
        outcomes BLOB NOT NULL, PRIMARY KEY (run, first))""",
    """spaces (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, id INTEGER NOT NULL,
        distributions TEXT NOT NULL, PRIMARY KEY (run, id))""",
    """trials (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, number INTEGER NOT NULL,
        state TEXT NOT NULL, value REAL, space INTEGER NOT NULL, params TEXT NOT NULL,
        fixed TEXT, user_attrs TEXT, started REAL, completed REAL, PRIMARY KEY (run, number))""",
)


def is_memory(storage: Storage | None) -> bool:
    """Whether `storage` is none, or one of the ways to name SQLite's memory."""
    return storage in (None, ":memory:", "sqlite://", "sqlite:///:memory:")


def storage_path(storage: Storage) -> Path:
    """The file that `storage` names: a path, or Optuna's "sqlite:///path"."""
    if not isinstance(storage, str | os.PathLike) or not os.fspath(storage):
        raise InputError(f"storage must be the path of a file, not {storage!r}.")
    text = os.fspath(storage)
    if text.startswith("sqlite:///"):
        text = text.removeprefix("sqlite:///").partition("?")[0]  # As in "?timeout=30".
    if is_memory(text):
        raise InputError("storage must be the path of a file. To store nothing, leave it out.")
    if "://" in text:
        scheme = text.partition("://")[0]
        raise InputError(f"storage must be the path of a SQLite file; {scheme} is not supported.")
    return Path(text).expanduser().absolute()


class Database:
    """An open registry file.

    It keeps SQLite's rollback journal: unlike WAL, that leaves one self-contained file, works on
    network drives, and can be read when the disk is full.
    """

    def __init__(self, storage: Storage, create: bool = True) -> None:
        self.path = storage_path(storage)
        if not self.path.exists() and not (create and self.path.parent.is_dir()):
            missing = f"no folder {self.path.parent} for the" if create else "no"
            raise RegistryError(f"There is {missing} registry {self.path}.")
        self._lock = threading.RLock()
        with self._explained():
            self._connection = sqlite3.connect(
                self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            with self._explained():
                self._connection.execute("PRAGMA foreign_keys = ON")
            with self.transaction(write=False) as sql:
                is_empty = self._check_format(sql)
            if is_empty:
                self._create_tables(create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextlib.contextmanager
    def transaction(self, write: bool = True) -> Iterator[sqlite3.Connection]:
        """All or nothing. A transaction inside another is part of it."""
        with self._lock, self._explained():
            connection = self._connection
            if connection.in_transaction:
                yield connection
                return
            with connection:
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection

    def _check_format(self, sql: sqlite3.Connection) -> bool:
        """Refuse any other file, and say whether this one is still empty."""
        (application,) = sql.execute("PRAGMA application_id").fetchone()
        (version,) = sql.execute("PRAGMA user_version").fetchone()
        if application == APPLICATION_ID:
            if version > FORMAT_VERSION:
                raise RegistryError(
                    f"{self.path} is from a newer version of metaheur (format {version}; this one "
                    f"reads up to {FORMAT_VERSION}). Upgrade metaheur. The file is untouched."
                )
            return False
        if self.path.stat().st_size:
            raise self._foreign()
        return True

    def _create_tables(self, in_file: bool) -> None:
        if not in_file:  # Reading must not write: an empty file is an empty registry.
            self._connection.close()
            self._connection = sqlite3.connect(":memory:", isolation_level=None)
        with self.transaction() as sql:
            if not in_file or self._check_format(sql):  # Another process may have been first.
                sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                sql.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                for table in _TABLES:
                    sql.execute(f"CREATE TABLE {table}")

    def _foreign(self) -> RegistryError:
        return RegistryError(
            f"{self.path} is not a metaheur registry. The file is untouched: choose another path."
        )

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from None
            raise RegistryError(
                f"The registry {self.path} cannot be used: {error}. What it held is kept."
            ) from error
