from pydantic import HttpUrl, SecretStr, field_validator

from tailkeeper.settings import Settings


class ClusterSettings(Settings):
    database_url: SecretStr = SecretStr("")
    """A PostgreSQL address, for several keepers: see cluster.md. Empty means SQLite, in the data folder."""
    peer_url: HttpUrl | None = None
    """Where the other keepers reach this one's site. By default, the address that it listens on."""

    @field_validator("database_url")
    @classmethod
    def _postgresql(cls, url: SecretStr) -> SecretStr:
        if text := url.get_secret_value().strip():
            _require_postgresql(text)
        return SecretStr(text)

    @field_validator("peer_url")
    @classmethod
    def _has_no_path(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.path != "/" or url.query or url.username):
            raise ValueError("must be a scheme, a host and a port only, such as http://10.0.0.2:8000")
        return url


def _require_postgresql(url: str) -> None:
    """The driver's own complaints quote the address, password and all."""
    from psycopg import ProgrammingError  # slow to load
    from psycopg.conninfo import conninfo_to_dict

    try:
        parts = conninfo_to_dict(url) if url.startswith(("postgresql://", "postgres://")) else None
    except (ProgrammingError, UnicodeError):
        parts = None
    if parts is None or any("@" in str(parts.get(name)) for name in ("host", "port", "dbname")):
        raise ValueError(
            "must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE,"
            " with any @, / or % in the password written as %40, %2F or %25"
        )
