"""Keeping keys and passwords out of commits. The scanner is secretscreen, which has gitleaks' rules."""

from __future__ import annotations

import string
from collections.abc import Collection, Iterable

from secretscreen import Mode, audit_pair

MASK = "[secret]"
_SHORTEST_SECRET = 6
# As in "the password is now hunter2".
_WORDS_AFTER_A_LABEL = 3
_LONGEST_LINE = 2000


def masked(line: str, private: Collection[str]) -> str:
    """The line with no secret in it; empty if there is one that can't be cut out.

    `private` are the texts of files that stay out of git. A word in one of them may be a secret of any form.
    """
    words = line[:_LONGEST_LINE].split()
    bare = [word.strip(string.punctuation) for word in words]
    for place, word in enumerate(bare):
        if _is_secret(word, bare[max(place - _WORDS_AFTER_A_LABEL, 0) : place], private):
            words[place] = MASK
    rest = " ".join(word for word in words if word != MASK)
    return "" if audit_pair("", rest) else " ".join(words)


def _is_secret(word: str, labels: list[str], private: Collection[str]) -> bool:
    if audit_pair("", word, mode=Mode.AGGRESSIVE):
        return True
    value = word.rpartition("=")[2].strip(string.punctuation)
    if len(value) < _SHORTEST_SECRET or not any(map(str.isdigit, value)):
        return False
    return any(value in text for text in private) or any(audit_pair(label, value) for label in labels)


def holds_a_key(lines: Iterable[str]) -> bool:
    """Only by a key's own form. In code, a name such as `password` says little of its value."""
    findings = (audit_pair("", line[:_LONGEST_LINE]) for line in lines)
    return any(found and "format:" in found.reason and "generic" not in found.reason for found in findings)
