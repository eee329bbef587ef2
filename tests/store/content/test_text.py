"""Comparing texts."""

import pytest

from ckpt_tui.store.content.text import is_same_but_for_layout


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("x = Rb'\\xFF'", 'x=br"\\xff"', True),
        ("f(a,\n b)", "f(a, b,)", True),
        ("a = 1", "a = 2", False),
        ("a", "A", False),
    ],
)
def test_texts_are_the_same_but_for_layout(one, other, expected):
    assert is_same_but_for_layout(one, other) == expected
