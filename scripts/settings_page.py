"""Prints docs/settings.md."""

from typer.main import get_command

from tailkeeper_cli.main import app
from tailkeeper_cli.settings.manual import reference

print(reference(get_command(app)), end="")
