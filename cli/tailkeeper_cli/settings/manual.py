"""The settings in words: the file that `init` writes, and docs/settings.md."""

import textwrap
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from tailkeeper_cli.settings.catalog import every

_FILE_HEAD = """\
# This keeper's settings. It holds secrets: keep it private, and keep a copy somewhere safe.
# To change one, remove the # before it. The environment wins over this file."""
_PAGE_HEAD = """\
# Settings

<!-- Written by `make settings` from the settings classes. Change their docstrings, not this page. -->

Each setting is read from the environment or, failing that, from `settings.env` in the data folder, which
`--data` or `TAILKEEPER_DATA` names. `demo` reads only the file in its own `--data`. A running keeper does not
notice a change: restart it.

The file is UTF-8, with a `NAME=value` on each line. `#` starts a comment, `export` and quotes are allowed,
and `$` is not expanded. An unknown name, or one name with two values, is an error. Secret settings are masked
in logs."""


def settings_file(values: Mapping[str, str]) -> str:
    """Each setting under its comment. Those not in `values` are shown at their defaults, and left off."""
    lines = [_FILE_HEAD]
    for group, settings in groupby(every(), lambda setting: setting.group):
        lines += ["", f"# ---- {group} ----"]
        for setting in settings:
            about = setting.about + (f" ({setting.allowed})" if setting.allowed else "")
            lines += ["", *textwrap.wrap(about, 100, initial_indent="# ", subsequent_indent="# ")]
            chosen = setting.name in values
            lines.append(
                f"{setting.name}={values[setting.name]}"
                if chosen
                else f"# {setting.name}={setting.default or ''}"
            )
    return "\n".join([*lines, ""])


def reference(root: Any) -> str:
    """`root` is the `tailkeeper` command, some of whose options have variables."""
    lines = [_PAGE_HEAD]
    for group, settings in groupby(every(), lambda setting: setting.group):
        lines += ["", f"## {group}", "", "| Setting | Default | Allowed | Meaning |", "|---|---|---|---|"]
        for each in settings:
            default = f"`{each.default}`" if each.default else "empty" if each.default == "" else "unset"
            about = each.about + (" Secret." if each.secret else "")
            lines.append(f"| `{each.name}` | {default} | {each.allowed} | {about} |")
    lines += ["", "## In place of options", "", "| Variable | Option | Commands |", "|---|---|---|"]
    for (name, flag), uses in groupby(sorted(_options(root, "")), lambda use: use[:2]):
        lines.append(f"| `{name}` | `{flag}` | {', '.join(f'`{use[2]}`' for use in uses)} |")
    return "\n".join([*lines, ""])


def _options(command: Any, path: str) -> Iterator[tuple[str, str, str]]:
    yield from ((param.envvar, param.opts[0], path.strip()) for param in command.params if param.envvar)
    for name, each in getattr(command, "commands", {}).items():
        yield from _options(each, f"{path} {name}")
