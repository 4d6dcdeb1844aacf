"""The root of every error that Tailkeeper raises on purpose."""


class TailkeeperError(Exception):
    """Its message names the cause, holds no secret, and is fit to show to a user."""


class BadInput(TailkeeperError):
    """A file, a setting or an argument is wrong. Trying again will not help."""


class BadData(TailkeeperError):
    """Bytes from the chain or a feed are not what they should be."""
