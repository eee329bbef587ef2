"""Between a file's bytes and the transcript's text, which has lost line ends and encoding."""

from __future__ import annotations

import codecs
import re

BOM = "\ufeff"
_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)
_STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")
_OF_ANY_CASE = re.compile(r"\\[xuU][0-9a-fA-F]+|\b0[xX][0-9a-fA-F_]+|\b[0-9][0-9._]*[EJ]")
_PREFIX = re.compile(r"\b[bfrBFR]{1,2}(?=['\"])")
# A skeleton has the digits, and the letters that are in no string's prefix.
_NOT_IN_A_SKELETON = bytes(set(range(256)) - set(b"0123456789acdeghijklmnopqsvwxyz"))
_LAYOUT = re.compile(r"""[\s"',;()]+|\\(?=[\s"'])""")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LOST = re.compile("[\ufffd\ud800-\udfff]")


def _encoding(data: bytes) -> str:
    return "utf-16-le" if data.startswith(codecs.BOM_UTF16_LE) else "utf-8"


def decode(data: bytes) -> str:
    """As the client reads a file."""
    return data.decode(_encoding(data), errors="replace")


def encode(text: str) -> bytes:
    return text.encode(errors="replace")


def flat(text: str) -> str:
    """As the transcript keeps it."""
    text = text.removeprefix(BOM)
    return text.replace("\r\n", "\n") if "\r" in text else text


def lossy(text: str) -> bool:
    """Whether some of the text may stand for bytes that the client could not decode."""
    return not text.isascii() and _LOST.search(text) is not None


def split_lines(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also split at form feeds and lone CRs."""
    *ended, rest = text.split("\n")
    return [line + "\n" for line in ended] + ([rest] if rest else [])


def split_at_any_end(text: str) -> list[str]:
    """As `split_lines`, but a lone CR ends a line too."""
    return _LINE.findall(text) if "\r" in text else split_lines(text)


def detab(text: str) -> str:
    """As an Edit's hunks show it."""
    return _LEADING_TABS.sub(lambda tabs: "  " * len(tabs[0]), text) if "\t" in text else text


def same_but_for_quotes(one: str, other: str) -> bool:
    """The client keeps a file's curly quotes, but records the straight ones that it was asked for."""
    return one == other or (
        len(one) == len(other) and one.translate(_STRAIGHT_QUOTES) == other.translate(_STRAIGHT_QUOTES)
    )


def shaped_like(text: str, model: bytes, *, line_by_line: bool = False) -> bytes | None:
    """Flat `text` with the model's encoding, mark and line ends; None if the model does not settle them.

    `line_by_line` says that the two have the same lines, so that each can keep its own end.
    """
    theirs = decode(model)
    if "\0" in theirs or ("\n" in text and "\n" not in theirs):
        return None
    crlf = theirs.count("\r\n") if "\r" in theirs else 0
    newlines = theirs.count("\n") if crlf else 0
    if crlf < newlines and "\n" in text:
        if not line_by_line or newlines != text.count("\n"):
            return None
        pairs = zip(text.split("\n"), theirs.split("\n")[:-1], strict=False)
        text = "".join(line + ("\r\n" if like.endswith("\r") else "\n") for line, like in pairs) + text.split("\n")[-1]
    elif crlf:
        text = text.replace("\n", "\r\n")
    return ((BOM if theirs.startswith(BOM) else "") + text).encode(_encoding(model), errors="replace")


def is_text(data: bytes) -> bool:
    """Whether the bytes survive the client's decoding. A replacement character that is really there does."""
    text = decode(data)
    return not lossy(text) or data in (text.encode(), text.encode("utf-16-le"))


def is_same_but_for_layout(one: str, other: str) -> bool:
    """Comparing skeletons is far quicker, and tells most texts apart."""
    return _skeleton(one) == _skeleton(other) and without_layout(one) == without_layout(other)


def _skeleton(text: str) -> bytes:
    return text.encode(errors="replace").lower().translate(None, _NOT_IN_A_SKELETON)


def without_layout(text: str) -> str:
    """What a formatter leaves as it is."""
    return _LAYOUT.sub("", with_literals_alike(text))


def with_literals_alike(text: str) -> str:
    """Formatters choose the letter case of numbers and escapes, and how the prefix of a string is spelled."""
    text = _PREFIX.sub(lambda prefix: "".join(sorted(prefix[0].lower())), text)
    return _OF_ANY_CASE.sub(lambda literal: literal[0].lower(), text)
