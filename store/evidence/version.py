"""What is known of a file at one moment, with every reason to doubt it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from ckpt_tui.store.evidence.text import BOM, decode, encode, flat, lossy, shaped_like


class Doubt(Enum):
    """Most serious first. Each is lifted only by a second source that bears on it."""

    LOSSY = auto()  # characters stand for bytes that were not recorded
    READ_ONLY = auto()  # known only from what the model was shown
    GIT_MOVED = auto()  # git itself rewrote it, so agreeing with a commit proves nothing
    UNVERIFIED = auto()  # something unrecorded changed it, or probably did
    ENDING = auto()  # the final newline
    FORM = auto()  # line ends and encoding
    MAYBE_GIT = auto()  # a git command could have changed it
    MAYBE = auto()  # some program could have changed it


WEAK = (Doubt.MAYBE, Doubt.MAYBE_GIT)
UNRECORDED = (Doubt.GIT_MOVED, Doubt.UNVERIFIED, *WEAK)
ABOUT_THE_TEXT = (Doubt.READ_ONLY, *UNRECORDED)
NO_FORM = "the transcript does not record its line ends and encoding"
NOT_UTF8 = "it was not UTF-8, and the recorded text has lost bytes"


@dataclass(frozen=True, slots=True)
class Version:
    """`data` is None if there was no file. `source` names the evidence."""

    data: bytes | None
    source: str
    mode: int | None = None
    rebuilt: bool = True
    doubts: Mapping[Doubt, str] = field(default_factory=dict)

    @property
    def text(self) -> str | None:
        return None if self.data is None else flat(decode(self.data))

    @property
    def model(self) -> bytes | None:
        """Its bytes, if they can be trusted to show the file's line ends and encoding."""
        return None if Doubt.FORM in self.doubts else self.data

    def doubted(self, reason: str, *doubts: Doubt) -> Version:
        return replace(self, doubts={**self.doubts, **dict.fromkeys(doubts, reason)})

    def cleared(self, *doubts: Doubt) -> Version:
        return replace(self, doubts={doubt: why for doubt, why in self.doubts.items() if doubt not in doubts})

    def worst_doubt(self) -> str:
        return next((self.doubts[doubt] for doubt in Doubt if doubt in self.doubts), "")


def from_text(
    text: str, source: str, neighbour: Version | None, *, line_by_line: bool = False, mark_known: bool = True
) -> Version:
    """A transcript's text as bytes, in the form of the version next to it.

    `mark_known` says that the text would begin with a byte-order mark if the file did.
    """
    model = neighbour.model if neighbour else None
    if model is not None and mark_known and decode(model).startswith(BOM) != text.startswith(BOM):
        model = None
    data = None if model is None else shaped_like(flat(text), model, line_by_line=line_by_line)
    version = Version(encode(text) if data is None else data, source, neighbour.mode if neighbour else None)
    needs_no_model = mark_known and "\n" not in text and not text.startswith(BOM)
    if data is None and not needs_no_model:
        version = version.doubted(NO_FORM, Doubt.FORM)
    return version.doubted(NOT_UTF8, Doubt.LOSSY) if lossy(text) else version
