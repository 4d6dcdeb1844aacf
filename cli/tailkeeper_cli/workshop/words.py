"""Submissions in a terminal."""

from collections.abc import Iterator

import msgspec

from tailkeeper_cli.launcher import printable
from tailkeeper_sdk.replies.workshop import Dossier, Reading, Submission, Ticket

_STATUSES = {
    "building": "waiting for its build and its reading",
    "failed": "it could not be built",
    "ready": "built and read, and waiting for a person",
    "approved": "launchers can pick it, unless it has been revoked since",
    "rejected": "a revision is a new submission",
}


def say(reply: object, text: str, *, as_json: bool) -> None:
    print(msgspec.json.encode(reply).decode() if as_json else printable(text.expandtabs(4)))


def tickets(listed: list[Ticket]) -> str:
    width = max((len(each.name) for each in listed), default=0)
    lines = [
        f"{each.id}  {each.status:8}  {each.kind:9}  {each.name:{width}}  {each.builder}" for each in listed
    ]
    return "\n".join(lines) or "Nothing has been submitted."


def submission(shown: Submission) -> str:
    lines = [
        f"{shown.name} ({shown.kind}), submission {shown.id}",
        f"Builder  {shown.builder}",
        f"Source   {shown.source_hash}",
        *([f"Script   {shown.script}"] if shown.script else ()),
        *_quoted("Build log", shown.log),
        *(_reading(shown.reading) if shown.reading else ()),
        *_quoted("Reasons", shown.reasons),
        f"\n{shown.status.capitalize()}: {_STATUSES[shown.status]}.",
    ]
    return "\n".join(lines)


def dossier(shown: Dossier) -> str:
    files = [line for path, text in shown.files.items() for line in _quoted(path, text)]
    return "\n".join([*files, "", submission(shown.submission)]).strip()


def _quoted(title: str, text: str) -> list[str]:
    """Behind a margin, so that a stranger's lines cannot pass for ours."""
    return [f"\n{title}", *(f"  | {line}".rstrip() for line in text.splitlines())] if text else []


def _reading(reading: Reading) -> Iterator[str]:
    yield "\nThe reading"
    yield from (f"  {_line(sentence)}" for sentence in (*reading.may_do, reading.worst_case))
    for option in reading.options:
        yield f"\n  {option.name} (code {option.code}): {_line(option.about)}"
        yield from (f"    {_line(did)}" for did in option.did)
    if reading.prose:
        title = f"In the words of {reading.prose.model}, which the source's own text can mislead"
        yield from _quoted(title, reading.prose.text or "It gave no answer.")
    yield ""
    yield from (f"{'FAULT' if flag.fault else 'Note'}: {_line(flag.message)}" for flag in reading.flags)
    yield f"{reading.trials} trials. Faults: {len(reading.faults)}."


def _line(text: str) -> str:
    return " ".join(text.split())
