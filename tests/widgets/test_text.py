"""Rows line up, whatever characters they hold."""

from hypothesis import given, strategies

from ckpt_tui.widgets.text import fit, line, spread, tail

WORDS = strategies.text("a 価🎄é\t\n\x1b[/]\u202e", max_size=30)
WIDTHS = strategies.integers(2, 40)


@given(WORDS, WORDS, WIDTHS)
def test_a_row_fills_its_width_exactly(left, right, width):
    row = spread(line(left), line(right), width)
    assert (row.cell_length, fit(line(left), width).cell_length) == (width, width)
    assert not set(row.plain) & set("\t\n\x1b\u202e")


def test_a_long_path_keeps_its_end():
    assert tail("pages/価格/index.tsx", 14) == "…格/index.tsx"
