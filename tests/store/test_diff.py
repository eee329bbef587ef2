"""What stands in for a diff that can't be drawn, and the marks inside a line."""

import pytest

from ckpt_tui.store.diff import changed_words, compare
from ckpt_tui.store.state import State


@pytest.mark.parametrize(("data", "said"), [(b"\0\1", "binary"), (b"x" * 9_000_000, "large")], ids=["binary", "large"])
def test_a_binary_or_very_large_file_gets_a_summary(data, said):
    diff = compare(State.of_bytes(b"old\n", 0o644), State.of_bytes(data, 0o644))
    assert (said in diff.summary.lower(), list(diff.lines)) == (True, [])


def test_a_change_of_mode_alone_is_named():
    assert "755" in compare(State.of_bytes(b"a", 0o644), State.of_bytes(b"a", 0o755)).summary


def test_only_the_changed_word_is_marked():
    code = "FREE_FROM = 40"
    assert [code[start:end] for start, end in changed_words(code, "FREE_FROM = 50")] == ["40"]
