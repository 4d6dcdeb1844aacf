from hypothesis import given
from hypothesis import strategies as st

from tailkeeper.desks.wording import _scored
from tailkeeper_api.pages._words import noted
from tailkeeper_sdk.replies.market import Sighting


def test_a_scores_notes_are_split_from_a_desks_line():
    notes = ("-1 copied ticker (36% of 14)", "+3 12:00 UTC (67% of 12)")
    line = f"Called {_scored(Sighting('m', 'KITE', 0, 73, 71, (), notes, 1, 0, False))} at 9 SOL"
    assert noted(line) == [("Called $KITE 73", "71", ", ".join(notes)), (" at 9 SOL", None, None)]


@given(st.lists(st.sampled_from(["7", " [", ", ", "+1", "]", "x", " [7, -1"])).map("".join))
def test_no_text_is_lost(line):
    assert (
        "".join(text + (f" [{base}, {notes}]" if base else "") for text, base, notes in noted(line)) == line
    )
