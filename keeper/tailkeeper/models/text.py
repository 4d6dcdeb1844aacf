"""A model's prose, made fit to show."""

from tailkeeper.models.interface import ModelFailed


def spoken(reply: str) -> str:
    """What follows a reasoning model's thinking."""
    text = reply.rpartition("</think>")[2]
    if "<think>" in text:
        raise ModelFailed("the model's answer ends while it is still thinking")
    return text


def one_line(text: str, limit: int) -> str:
    """Without control or direction characters, and cut to `limit`."""
    text = "".join(filter(str.isprintable, " ".join(text[: 4 * limit].split()))).strip()
    return text if len(text) <= limit else text[: limit - 1] + "…"
