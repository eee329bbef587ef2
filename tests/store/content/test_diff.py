"""What stands in for a diff that can't be drawn, and the marks inside a line."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ckpt_tui.store.content.diff import changed_words, compare
from ckpt_tui.store.content.state import State
from tests.support import needs_modes


@pytest.mark.parametrize(("data", "said"), [(b"\0\1", "binary"), (b"x" * 9_000_000, "large")], ids=["binary", "large"])
def test_a_binary_or_very_large_file_gets_a_summary(data, said):
    diff = compare(State.of_bytes(b"old\n", 0o644), State.of_bytes(data, 0o644))
    assert (said in diff.summary.lower(), list(diff.lines)) == (True, [])


@needs_modes
def test_a_change_of_mode_alone_is_named():
    assert "755" in compare(State.of_bytes(b"a", 0o644), State.of_bytes(b"a", 0o755)).summary


def test_only_the_changed_word_is_marked():
    code = "FREE_FROM = 40"
    assert [code[start:end] for start, end in changed_words(code, "FREE_FROM = 50")] == ["40"]


@given(st.binary(max_size=40), st.binary(max_size=6), st.binary(max_size=6), st.binary(max_size=40))
def test_a_spliced_version_reads_as_its_own_bytes(head, old, new, tail):
    filler = b"line\n" * 2000
    state = State.of_bytes(head + old + filler + tail, 0)
    for data in (head + new + filler + tail, head + filler + new + tail, filler + filler, head + filler):
        state = state.changed_to(data)
        assert (state.read(), state.size, state.digest) == (data, len(data), State.of_bytes(data, 0).digest)
