import re
from pathlib import Path
from typing import get_args

import pytest

from tailkeeper.building.evidence import FaultKind, NoteKind
from tailkeeper_sdk.declarations.catalog import MEASURES
from tailkeeper_sdk.declarations.project import KINDS

DOCS = Path(__file__).parents[2] / "docs"


def test_the_reference_names_exactly_the_facts_numbers():
    section = (DOCS / "declarations.md").read_text().partition("\n## The facts")[2]
    assert sorted(re.findall(r"`(\w+\.\w+)`", section)) == sorted(MEASURES)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.filename)
def test_the_reference_has_a_row_for_exactly_each_field(kind):
    section = (DOCS / "declarations.md").read_text().split(f"\n## {kind.filename}\n")[1].split("\n## ")[0]
    assert set(re.findall(r"(?m)^\| `(\w+)` \|", section)) == {
        field.alias for field in kind.model_fields.values()
    }


def test_the_guide_names_every_finding():
    named = set(re.findall(r"`(\w+)`", (DOCS / "builders.md").read_text()))
    assert named >= {*get_args(FaultKind), *get_args(NoteKind)}
