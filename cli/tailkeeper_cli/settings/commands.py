"""Before any command runs, its settings file is read and every setting's name is checked."""

import os
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.core import TyperGroup

from tailkeeper_sdk.errors import BadInput

_DATA = "TAILKEEPER_DATA"
_FOR_TESTS = "TAILKEEPER_TEST_"
# Their chain is their own, so the settings of an operator's folder are not for them.
_LOCAL = ("demo", "localnet")
_MAKE_THEIR_FOLDER = (*_LOCAL, "init", "restore")


class Configured(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] in self.commands and "--help" not in args:
            self._configure(ctx, _folder(args))
        return super().parse_args(ctx, args)

    def _configure(self, ctx: Any, folder: Path | None) -> None:
        known = set(option_variables(self))
        names = {name.upper() for name in os.environ}
        shell = {name for name in names if name.startswith("TAILKEEPER_") and not name.startswith(_FOR_TESTS)}
        if folder is None and shell <= known:
            return
        # Slow to import, and most commands are run with no setting at all.
        from tailkeeper.operations.folder import Folder, explained
        from tailkeeper.settings import beneath_environment
        from tailkeeper_cli.settings import file

        with explained():
            path = Folder(folder).settings if folder and Folder(folder).settings.exists() else None
        if path or shell - known:
            from tailkeeper_cli.settings import catalog

            known |= {setting.name for setting in catalog.every()}
        file.refuse([file.unknown(name, known) for name in sorted(shell - known)])
        values = file.read(path, known - {_DATA}) if path else {}
        ctx.with_resource(beneath_environment(values))
        ctx.default_map = _defaults(self, values)


def _folder(args: list[str]) -> Path | None:
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--data", nargs="?", default=None if args[0] in _LOCAL else os.environ.get(_DATA))
    if not (named := parser.parse_known_args(args)[0].data):
        return None
    if args[0] not in _MAKE_THEIR_FOLDER and not os.path.isdir(named):  # noqa: PTH112 (it never raises)
        raise BadInput(f"{named} is not a keeper's data folder: `tailkeeper init` makes one")
    return Path(named)


def option_variables(command: Any) -> Iterator[str]:
    """Those that stand in for an option of some command."""
    yield from (param.envvar for param in command.params if param.envvar)
    for each in getattr(command, "commands", {}).values():
        yield from option_variables(each)


def _defaults(command: Any, values: dict[str, str]) -> dict[str, Any]:
    own = {param.name: values[param.envvar] for param in command.params if values.get(param.envvar)}
    return own | {name: _defaults(each, values) for name, each in getattr(command, "commands", {}).items()}
