from typing import Annotated, Literal, Self

import httpx
from pydantic import AfterValidator, Field, SecretStr, model_validator

from tailkeeper.settings import Settings


def _address(secret: SecretStr) -> SecretStr:
    if text := secret.get_secret_value():
        try:
            url = httpx.URL(text)
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host:
            raise ValueError("must be an http or https address")
    return secret


def _key(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value()
    if not (text.isascii() and text.isprintable()) or " " in text:
        raise ValueError("holds a stray space or a character that no key has")
    return secret


_Address = Annotated[SecretStr, AfterValidator(_address)]
_Key = Annotated[SecretStr, AfterValidator(_key)]
# In SOL for a million tokens. The ceiling catches a price that was typed in dollars or lamports.
_Price = Annotated[float, Field(ge=0, le=2)]
Kind = Literal["systemone", "chat", "rules"]


class ModelSettings(Settings):
    chat_url: _Address = SecretStr("")
    """An OpenAI-compatible server, up to, and without, `/chat/completions`. Empty means no chat model."""
    chat_model: str = ""
    """The chat model's name on its server."""
    chat_key: _Key = SecretStr("")
    """The chat server's API key, if it needs one."""
    chat_input_sol: _Price | None = None
    """What a million tokens of prompt cost you, in SOL. Without it, bills leave the model out."""
    chat_output_sol: _Price | None = None
    """What a million tokens of reply cost you, in SOL."""
    chat_concurrency: int = Field(16, ge=1, le=1_000)
    """Chat requests at once, for each use: decisions, desks, the journal, the Workshop."""

    systemone_url: _Address = SecretStr("")
    """A System One server, without `/v1/systemone`. Empty means TypeSafe's own, if there is a key."""
    systemone_model: str = Field("jev-latest", min_length=1)
    """The System One model's name."""
    systemone_key: _Key = SecretStr("")
    """The System One server's API key."""
    systemone_input_sol: _Price | None = None
    """What a million tokens of input cost you, in SOL. Without it, bills leave the model out."""
    systemone_concurrency: int = Field(16, ge=1, le=1_000)
    """System One requests at once."""

    companion_model: Kind | None = None
    """What decides for companions: systemone, chat or rules. By default the first that is set up."""
    model_day_tokens: int = Field(50_000_000, ge=0)
    """The most tokens in any 24 hours, for each use apart, so that none can starve another."""
    model_coin_day_tokens: int = Field(5_000_000, ge=0)
    """The most of those that one coin may take."""

    @property
    def kinds(self) -> list[Kind]:
        """Those that are set up, the best for companions first."""
        ready: dict[Kind, object] = {
            "systemone": self.systemone_key or self.systemone_url,
            "chat": self.chat_url,
            "rules": True,
        }
        return [kind for kind, is_ready in ready.items() if is_ready]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if bool(self.chat_url) != bool(self.chat_model):
            raise ValueError("set both TAILKEEPER_CHAT_URL and TAILKEEPER_CHAT_MODEL, or neither")
        if self.chat_key and not self.chat_url:
            raise ValueError("TAILKEEPER_CHAT_KEY needs TAILKEEPER_CHAT_URL and TAILKEEPER_CHAT_MODEL")
        if (self.chat_input_sol is None) != (self.chat_output_sol is None):
            raise ValueError("set both TAILKEEPER_CHAT_INPUT_SOL and TAILKEEPER_CHAT_OUTPUT_SOL, or neither")
        if self.companion_model and self.companion_model not in self.kinds:
            raise ValueError(f"TAILKEEPER_COMPANION_MODEL is {self.companion_model}, which is not set up")
        return self
