import pytest

from arena.common.errors import Invalid
from arena.tournament.formats import FORMATS, setup_of
from arena.tournament.spec import checked_spec
from arena.v1.tournaments_pb2 import Tournament


def test_the_table_has_every_format_of_the_protocol():
    assert set(FORMATS) == {f.name for f in Tournament.DESCRIPTOR.oneofs_by_name["format"].fields}


def test_a_request_that_names_no_format_is_a_round_robin():
    assert checked_spec(Tournament()).WhichOneof("format") == "round_robin"


@pytest.mark.parametrize("use", [checked_spec, setup_of])
def test_a_format_from_a_later_version_is_refused(use):
    field_999_as_an_empty_message = b"\xba\x3e\x00"
    with pytest.raises(Invalid, match="does not know the tournament's format"):
        use(Tournament.FromString(field_999_as_an_empty_message))


def test_a_flag_from_a_later_version_is_not_taken_for_a_format():
    field_999_as_true = b"\xb8\x3e\x01"
    assert checked_spec(Tournament.FromString(field_999_as_true)).HasField("round_robin")
