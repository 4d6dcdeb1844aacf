"""The entry point: gathers the commands, and turns our errors into one line and an exit code."""

import importlib
import pkgutil
import sys

import typer

from tailkeeper_cli import commands
from tailkeeper_cli.settings.commands import Configured
from tailkeeper_sdk.errors import TailkeeperError

# Tracebacks must not print local variables, which may hold keys.
app = typer.Typer(cls=Configured, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def tailkeeper() -> None:
    """Let a model act for a pump.fun coin without trusting it."""


for _module in pkgutil.iter_modules(commands.__path__):
    _command = getattr(importlib.import_module(f"{commands.__name__}.{_module.name}"), _module.name)
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_module.name)
    else:
        app.command()(_command)


def main() -> None:
    try:
        app()
    except TailkeeperError as error:
        print(f"tailkeeper: {error}", file=sys.stderr)
        sys.exit(2)
