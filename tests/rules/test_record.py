from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.rules.record import BadRecord, from_json, to_json, verify
from tests.samples import lines

GAME = lines("games.jsonl")[0]
PLIES = GAME["plies"]


def test_a_record_reads_back_as_it_was_written():
    for sample in lines("forfeits.jsonl"):
        assert from_json(to_json(from_json(sample))) == from_json(sample)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"plies": PLIES[:-1]}, "can still act"),
        ({"plies": [*PLIES, PLIES[-1]]}, "already over"),
        ({"plies": PLIES[1:]}, "ply 1: it is seat 0's turn"),
        ({"plies": [{"seat": 0, "action": "a1"}]}, "ply 1: a1 is illegal: a1 holds 3 fish"),
        ({"plies": [{"seat": 0, "action": "z9"}]}, "ply 1: 'z9' is not an action"),
        ({"plies": [{"seat": 0, "forfeit": "bored"}]}, "ply 1: it needs either"),
        ({"fish": [0, 0]}, "fish should be"),
        ({"floes": [0, 0]}, "floes should be"),
        ({"ranks": GAME["ranks"][::-1]}, "ranks should be"),
        ({"players": 5}, "must be 2, 3 or 4"),
        ({"board": [[1] * len(row) for row in GAME["board"]]}, "30 floes of one fish"),
    ],
)
def test_a_wrong_record_names_its_fault(change, why):
    with pytest.raises(BadRecord, match=why):
        verify(from_json(GAME | change))


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["seat", "action"]), inner),
    max_leaves=10,
)


@given(st.sampled_from(list(GAME)), anything)
def test_any_value_in_any_key_is_refused_or_changes_nothing(key, value):
    with suppress(BadRecord):
        verify(read := from_json(GAME | {key: value}))
        assert read == from_json(GAME)
