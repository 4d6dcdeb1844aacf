"""Why a launch or an adoption goes no further, beyond bad input."""

from tailkeeper_sdk.errors import TailkeeperError


class Unknown(TailkeeperError):
    """There is no such coin or launch."""


class NotYours(TailkeeperError):
    """It is another wallet's."""


class NotNow(TailkeeperError):
    """The request is sound, and the chain or the keeper is not in a state to grant it."""


class PinningFailed(TailkeeperError):
    """No message holds the service's address, which may carry a password."""
