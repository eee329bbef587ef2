"""What keeps us from storing things, found by looking: a hook that can't write can't log that either."""

from __future__ import annotations

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from ckpt_tui.store.base.errors import Problem, cause_of
from ckpt_tui.store.base.files import load_document, remove, save_document
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.settings import Settings, SettingsMistake, load_settings
from ckpt_tui.store.base.wording import size
from ckpt_tui.store.snapshots.patterns import is_pattern

VERSION = 1
OVER_QUOTA = "over-quota.json"
_WRITTEN_FOLDERS = ("", "blobs", "blobs/staging", "blobs/v1", "snapshots", "journal", "journal/unfinished")
_PROBE_BYTES = 16_384


def write_trouble(places: Places) -> str | None:
    """Only a real write shows every cause: no space, no inodes, a disk quota, a read-only mount, permissions."""
    for folder in (places.data / name for name in _WRITTEN_FOLDERS):
        if not os.path.lexists(folder):
            continue
        try:
            with tempfile.TemporaryFile(dir=folder, prefix=".") as probe:
                probe.write(os.urandom(_PROBE_BYTES))
        except OSError as error:
            return f"Snapshots and restores can't be saved: {cause_of(error)}, in {folder}."
    return None


def settings_trouble(places: Places) -> str | None:
    try:
        load_settings(places.settings)
    except SettingsMistake as mistake:
        if mistake.rest is None:
            return f"No snapshots are taken while it is unclear what to exclude. {mistake}"
    return None


def idle_patterns(places: Places, root: str) -> list[str]:
    """A warning for each pattern in `exclude` that can match nothing in this project."""
    try:
        settings = load_settings(places.settings)
    except SettingsMistake as mistake:
        settings = mistake.rest or Settings()
    return [
        f'"{pattern}" in snapshots.exclude matches nothing, so it keeps nothing out of snapshots: {reason}.'
        for pattern in settings.snapshots_exclude
        if (reason := _why_idle(pattern, root))
    ]


def _why_idle(pattern: str, root: str) -> str | None:
    if pattern.startswith("#"):
        return "it is a comment, unless a backslash comes before the #"
    if ".." in pattern.split("/") or _is_absolute(pattern, root):
        return "a pattern starts at the project's folder, as in .gitignore, or with ~/ at your home folder"
    return None if is_pattern(pattern) else "it is not a valid .gitignore pattern"


def _is_absolute(pattern: str, root: str) -> bool:
    """`/build` is the project's own folder, so only a path into the project or the home folder counts."""
    if not os.path.isabs(pattern) or "\0" in pattern:
        return False
    if os.path.splitdrive(pattern)[0]:
        return True
    first = pattern.split("/")[1]
    if first and os.path.lexists(os.path.join(root, first)):
        return False
    return any(inside(os.path.realpath(pattern), os.path.realpath(folder)) for folder in (root, Path.home()))


def over_quota(kept: int, quota: float) -> str:
    return (
        f"The {size(quota)} quota can't be met: {size(kept)} is kept. "
        "Restore points, recent undos and each folder's latest snapshot always stay; "
        "delete a point, or raise retention.quota_mb."
    )


def record_quota(data: Path, kept: int, quota: float) -> None:
    """For a collection in the background, which has nobody to tell."""
    if kept <= quota:
        remove(data / OVER_QUOTA)
        return
    with suppress(OSError):  # a full disk is reported by itself
        save_document(data / OVER_QUOTA, VERSION, {"kept": kept, "quota": quota})


def quota_trouble(places: Places) -> str | None:
    """As of the last collection."""
    try:
        fields = load_document(places.data / OVER_QUOTA, VERSION)
        quota = load_settings(places.settings).retention_quota_mb * 1e6
        return over_quota(fields["kept"], quota) if fields["kept"] > quota else None
    except (Problem, OSError, KeyError, TypeError):
        return None
