"""Where each path of a transcript is today. One file has one place, however the session spelled it."""

from __future__ import annotations

import os
import re
from functools import cached_property

from ckpt_tui.store.agents.session import Act, Session
from ckpt_tui.store.base.moves import Moves
from ckpt_tui.store.base.paths import inside, lineage, moved, normal
from ckpt_tui.store.base.system import change_time, is_a_link
from ckpt_tui.store.content.disk import BEHIND_A_LINK, Disk, is_valid
from ckpt_tui.store.facts.events import NOW

_TAKES_AWAY = re.compile(r"\b(?:mv|rm|rename)\b")
_WHERE_TO = re.compile(r"(\bmv\s[^;&|\n]*\s)[^\s;&|]+")


class Placing:
    """`root` is where the session's folder is now."""

    def __init__(self, session: Session, root: str, disk: Disk, moves: Moves) -> None:
        self._session, self._disk, self._moves = session, disk, moves
        self.has_moved = root != session.root
        self.root = root
        self._places: dict[str, str] = {}

    def here(self, recorded: str) -> str:
        is_the_sessions = self.has_moved and inside(recorded, self._session.root)
        return moved(recorded, self._session.root, self.root) if is_the_sessions else self._moves.today(recorded)

    def spellings(self, path: str) -> set[str]:
        """All under which it may have been recorded."""
        return {self.recorded(path), *self._moves.spellings(path)}

    def recorded(self, path: str) -> str:
        return moved(path, self.root, self._session.root)

    def place(self, recorded: str) -> str:
        if recorded not in self._places:
            path = self.here(recorded)
            self._places[recorded] = self._spelled(self._real(path, recorded)) if is_valid(path) else path
        return self._places[recorded]

    def linked_at(self, path: str) -> float:
        """When a folder above the path became the link that it is today; NOW if none is."""
        if self._disk.folder_trouble(path) != BEHIND_A_LINK:
            return NOW
        return min((os.lstat(folder).st_mtime for folder in lineage(path)[1:] if is_a_link(folder)), default=NOW)

    def _real(self, path: str, recorded: str) -> str:
        """A folder that was a link all along is no surprise, so the file's real place counts."""
        if self._disk.folder_trouble(path) != BEHIND_A_LINK:
            return path
        parent = os.path.realpath(os.path.dirname(path))
        if recorded_parent := self._real_parents.get(recorded):
            is_as_it_was = parent == self.here(recorded_parent)
        else:
            links = [folder for folder in lineage(path)[1:] if is_a_link(folder)]
            began = self._session.turns[0].time if self._session.turns else NOW
            is_as_it_was = len(links) == 1 and _leads_directly_since(links[0], began)
        return os.path.join(parent, os.path.basename(path)) if is_as_it_was else path

    @cached_property
    def _real_parents(self) -> dict[str, str]:
        snapshots = reversed(self._session.snapshots)
        return {backup.path: backup.real_parent for snapshot in snapshots for backup in snapshot.backups}

    def _spelled(self, path: str) -> str:
        """As the disk spells it, unless a command moved or removed it under this spelling."""
        spelled = self._disk.spelling(path)
        if spelled == path:
            return path
        names = set(path.split(os.sep)) - set(spelled.split(os.sep))
        commands = (call.subject for turn in self._session.turns for call in turn.calls if call.act is Act.SHELL)
        taking_away = (_WHERE_TO.sub(r"\1", command) for command in commands if _TAKES_AWAY.search(command))
        return path if any(name in command for command in taking_away for name in names) else spelled


def _leads_directly_since(link: str, moment: float) -> bool:
    direct = os.path.realpath(link) == normal(os.readlink(link), os.path.dirname(link))
    return direct and change_time(link, os.lstat(link)) < moment
