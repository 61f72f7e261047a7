import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.model.parsers import PARSERS


@pytest.mark.parametrize("holds", PARSERS, ids=lambda holds: holds.__name__)
@settings(max_examples=400)
@given(st.data())
def test_any_text_is_read_rightly_or_refused_by_name(holds, data):
    piece = st.sampled_from(PARSERS[holds])
    holds("".join(data.draw(st.lists(st.one_of(piece, piece, piece, st.characters()), max_size=10))))
