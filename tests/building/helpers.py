import json

from typer.testing import CliRunner

from tailkeeper.building.bench import Subject
from tailkeeper_cli.main import app
from tailkeeper_sdk.bundled import STARTER
from tailkeeper_sdk.declarations.project import Declarations


def tailkeeper(*arguments):
    """Our own errors are raised, where the real entry point would print them."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def edit(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def options(*names):
    """A name of None skips that code."""
    return [{"code": code, "name": name, "about": "Words."} for code, name in enumerate(names) if name]


def subject(example=STARTER, **changes):
    """With changed fields in any of `agent`, `needs` and `rules`."""
    declarations = Declarations.read(example.source)
    for kind, fields in changes.items():
        file = getattr(declarations, kind)
        declarations = declarations._replace(
            **{kind: fields and file.from_value(file.normal_form() | fields)}
        )
    return Subject(example.binary, example.id, declarations)
