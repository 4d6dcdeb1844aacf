"""For commands that work for a while and then write a file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from tailkeeper_sdk.errors import BadInput


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=1)
        yield lambda done: bar.update(task, completed=done)


def require_folder(file: Path) -> None:
    if not file.parent.is_dir():
        raise BadInput(f"{file} cannot be written: there is no folder {file.parent}")


def check_report_path(page: Path) -> None:
    if page.suffix.lower() not in (".html", ".htm"):  # so that a slip cannot overwrite a tape
        raise BadInput(f"the report's name must end in .html: {page}")
    require_folder(page)


def save(file: Path, text: str) -> None:
    try:
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise BadInput(f"{file} cannot be written: {error.strerror}") from None
    Console(stderr=True).out(f"Wrote {file}", highlight=False)
