"""What an operator can set for the site."""

from pydantic import Field, HttpUrl, field_validator

from tailkeeper.settings import Settings


class SiteSettings(Settings):
    host: str = "127.0.0.1"
    """The address that the site listens on."""
    port: int = Field(8000, ge=0, le=65_535)
    """The port that the site listens on."""
    public_url: HttpUrl | None = None
    """Where visitors reach the site. Without it, they can sign in only at a loopback address."""

    reads_per_min: int = Field(6000, ge=1)
    """GET requests for each client, who may use a sixth of them at once."""
    writes_per_min: int = Field(240, ge=1)
    """POST requests for each client, who may use a sixth of them at once."""
    max_streams: int = Field(10_000, ge=1)
    """Open event streams, in all."""
    open_per_client: int = Field(64, ge=1)
    """Requests in progress, streams and downloads too, for each client that is not on loopback."""
    stream_stall_s: float = Field(30, ge=0.1, le=3600)
    """A stream whose reader takes nothing for this long is dropped."""

    @field_validator("public_url")
    @classmethod
    def _has_no_path(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.path != "/" or url.query or url.username):
            raise ValueError("must be a scheme and a host only, such as https://keeper.example")
        return url

    @property
    def origin(self) -> str | None:
        return str(self.public_url).rstrip("/") if self.public_url else None
