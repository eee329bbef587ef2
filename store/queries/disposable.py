"""Files that commands name, and that nobody would want to hear about."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.content.disk import is_temporary
from ckpt_tui.store.facts.effects import Append, Replace, Transfer, Unrecorded
from ckpt_tui.store.history.infer.transitions import Transition
from ckpt_tui.store.snapshots.rules import CACHES


def is_scratch(steps: Sequence[Transition]) -> bool:
    """Whether the first that is known of a file is that a command wrote it from its start."""
    link = steps[0].link if steps else None
    if link is None or link.forward_before is not None or not steps[0].actor.command:
        return False
    earlier = link.previous.effect if link.previous else None
    if isinstance(earlier, Transfer) and not earlier.moves and earlier.source == link.path:
        return False  # it was there to be copied
    effect = link.effect
    if isinstance(effect, Replace):
        return effect.version.exists and not effect.by_git
    if isinstance(effect, Transfer):
        return link.arrives
    return isinstance(effect, Append) or (isinstance(effect, Unrecorded) and effect.whole)


def is_disposable(path: str, root: str) -> bool:
    """A cache, a device, or a temporary file."""
    if inside(path, root):
        return not CACHES.isdisjoint(shown(path, root).split(os.sep))
    return is_temporary(path)


def is_project_file(path: str, root: str) -> bool:
    return inside(path, root) and not is_disposable(path, root)
