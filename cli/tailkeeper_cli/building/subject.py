from pathlib import Path

from tailkeeper.building.bench import Subject
from tailkeeper.building.project import Project


def subject_of(project: Project, binary: Path | None) -> Subject:
    """Built afresh unless a binary is given, so that a result is never about an older source."""
    script_id = project.script_id
    return Subject(binary.read_bytes() if binary else project.build(), script_id, project.declarations)
