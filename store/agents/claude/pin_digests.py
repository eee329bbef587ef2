"""What each file of a pinned session should hold. The first release kept no digests, so a file may have none."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.base.errors import Damaged, Problem
from ckpt_tui.store.base.files import load_document, save_document
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.content.blobs import digest_of

VERSION = 1
FOLDER = "pin-digests"


class PinDigests:
    """A file may have two digests, because its next one is recorded before it is replaced.

    `store` may be the client's, which has none, so a reader need not know whose copy it has.
    """

    def __init__(self, store: str | os.PathLike[str], session_id: str) -> None:
        self._store = os.fspath(store)
        self.path = os.path.join(store, FOLDER, f"{session_id}.json")

    def load(self) -> dict[str, list[str]]:
        """By absolute path."""
        try:
            status = os.stat(self.path)
        except (FileNotFoundError, NotADirectoryError):
            return {}
        return _load(self._store, self.path, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)

    def save(self, digests: dict[str, list[str]]) -> None:
        files = {shown(path, self._store).replace(os.sep, "/"): known for path, known in digests.items()}
        save_document(self.path, VERSION, {"files": files})

    def allows(self, path: str, digest: str) -> bool:
        try:
            return digest in self.load().get(path, [digest])
        except Problem:
            return False

    def is_whole(self, path: str) -> bool:
        try:
            return self.allows(path, digest_of(path))
        except OSError:
            return False


@lru_cache(maxsize=16)
def _load(store: str, path: str, *signature: int) -> dict[str, list[str]]:
    try:
        files = load_document(path, VERSION)["files"]
        return {os.path.join(store, *name.split("/")): list(known) for name, known in files.items()}
    except (KeyError, TypeError, AttributeError) as error:
        raise Problem(f"{path} is damaged ({error!r}).") from error


def _digests_of(transcript: str) -> PinDigests:
    store = os.path.dirname(os.path.dirname(os.path.dirname(transcript)))
    return PinDigests(store, layout.session_id(transcript))


@contextmanager
def changing(transcript: str, *others: str) -> Iterator[None]:
    """Keeps a pin's digests true. Meanwhile these files have none, so a crash leaves them unverified, not damaged."""
    require_whole(transcript)
    digests = _digests_of(transcript)
    known = digests.load()
    covered = known.keys() & {transcript, *others}
    if covered:
        digests.save({path: known[path] for path in known.keys() - covered})
    yield
    if covered:
        digests.save(known | {path: [digest_of(path)] for path in covered if os.path.exists(path)})


def require_whole(transcript: str) -> None:
    """Files are rebuilt from a transcript's records, so a pinned one that is damaged is not used unasked."""
    digests = _digests_of(transcript)
    hint = f"To use the pin as it is, unverified, delete {digests.path}."
    try:
        records = [path for path in digests.load() if path.endswith(layout.SUFFIX) and os.path.exists(path)]
    except Problem as problem:
        raise Damaged(problem.message, problem.hint or hint) from problem
    for path in records:
        if not digests.is_whole(path):
            raise Damaged(f"The pinned copy {path} is damaged.", hint)
