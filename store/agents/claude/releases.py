"""What differs between the client's releases."""

from __future__ import annotations


def _older(release: str, than: tuple[int, ...]) -> bool:
    """A release that can't be read counts as recent."""
    parts = release.partition("-")[0].split(".")[:3]
    return all(part.isdecimal() and len(part) < 9 for part in parts) and tuple(map(int, parts)) < than


def may_garble_backups(release: str) -> bool:
    """2.0.76 copies files as UTF-8 text; 2.1.211 is the oldest release seen to copy bytes."""
    return _older(release, (2, 1, 211))


def keeps_raw_originals(release: str) -> bool:
    """Whether the text that a Write replaced is recorded with its CRs."""
    return _older(release, (2, 1))


def knows_hook_event(release: str, event: str) -> bool:
    """2.0.76 ignores a whole settings file that has an event which it does not know. 2.1.211 knows all of ours."""
    return event != "StopFailure" or not _older(release, (2, 1, 211))


def takes_hook_arguments(release: str) -> bool:
    """Whether it can start a hook with no shell. 2.1.211 is the oldest release seen to."""
    return not _older(release, (2, 1, 211))


def cautions(release: str) -> list[str]:
    """What this release's own /rewind gets wrong."""
    if not release:
        return []
    known = (
        (may_garble_backups(release), "Its backups of files that are not UTF-8 may be garbled."),
        (_older(release, (2, 1, 216)), "Its own /rewind writes through links, and destroys their targets."),
        (not _older(release, (2, 1, 208)), "It prunes the backups of all but the last 100 prompts."),
        (not _older(release, (2, 1, 218)), "Its forked skills can run in the background, outside its checkpoints."),
    )
    return [caution for applies, caution in known if applies]
