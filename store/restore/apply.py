"""Applying a plan: lock, save the current bytes, journal, check again, write, verify."""

from __future__ import annotations

import errno
import json
import os
import stat
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from ckpt_tui.store.agents.claude.appending import log_debug
from ckpt_tui.store.agents.transcripts import store_of_log
from ckpt_tui.store.base.errors import Problem, cause_of, explain
from ckpt_tui.store.base.paths import folder_of, folders_above, inside, lineage
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.system import Busy, birth_time, is_a_link, permissions, sync_files, sync_folders
from ckpt_tui.store.content.disk import Disk, status_of
from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.restore.batches import STOPPED, Batches, Progress
from ckpt_tui.store.restore.entries import Entry, Written
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.notes import leave_notes
from ckpt_tui.store.restore.plan import Item, Plan, Purpose, Report, Skip, goes_with
from ckpt_tui.store.restore.recovery import settle_unfinished
from ckpt_tui.store.restore.writer import CHANGED, remove_empty

__all__ = ["STOPPED", "Progress", "apply", "rehearse"]


def rehearse(plan: Plan, chosen: Collection[str]) -> Report:
    """The report that `apply` would give if nothing went wrong."""
    selected, skipped = plan.selection(chosen)
    report = Report(plan, skipped=skipped)
    for item in selected:
        (report.deleted if item.action == "delete" else report.restored).append(item.path)
    return report


def apply(places: Places, plan: Plan, chosen: Collection[str], progress: Progress = lambda done, total: True) -> Report:
    """Each file ends up wholly old or wholly new. If the journal can't be written, nothing is."""
    code, skipped = plan.selection(chosen)
    journal, report = Journal(places), Report(plan, skipped=skipped)
    session = plan.session.writable if plan.session else ()

    def still_wanted() -> bool:
        report.stopped = not progress(0, len(code))
        return not report.stopped

    if code or session:
        try:
            with journal.lock(wanted=still_wanted):
                earlier = settle_unfinished(journal)
                code = _not_restored_meanwhile(journal, plan, code, report)
                changes = _save_session(journal, session) + _save_code(journal, code, report, progress)
                if changes and not report.stopped:
                    _close_destination(plan)
                    _carry_out(journal, _begin(journal, plan, changes), report, progress)
                for interrupted in earlier if report.entry_id else ():
                    with suppress(OSError):
                        journal.close(interrupted)
                with suppress(Problem, OSError):
                    leave_notes(places, report)
        except Busy:
            if not report.stopped:
                raise
            report.skipped += [Skip(item.path, STOPPED) for item in (*code, *session)]
        except OSError as error:
            hint = f"{explain(error)} {_sandbox_advice(places, error)}".strip()
            raise Problem("Nothing was changed, because the journal can't be written.", hint) from error
    report.skipped.sort(key=lambda skip: skip.path)
    _log_skips(places, report)
    return report


def _sandbox_advice(places: Places, error: OSError) -> str:
    """For a restore that Claude Code runs, as for /ckpt-tui:back. Its sandbox allows only the working folder."""
    is_refused = isinstance(error, PermissionError) or error.errno == errno.EROFS
    if not (is_refused and os.environ.get("CLAUDECODE")):
        return ""
    setting = json.dumps({"sandbox": {"filesystem": {"allowWrite": [str(places.data)]}}}, ensure_ascii=False)
    return (
        f"Claude Code's sandbox does that when it is on. Add {setting} to {places.client / 'settings.json'}, "
        "or run `ckpt-tui` in a terminal of your own."
    )


def _not_restored_meanwhile(journal: Journal, plan: Plan, items: list[Item], report: Report) -> list[Item]:
    """A plan that was made while another restore ran has seen some files before it, and some after."""
    latest = journal.latest()
    if plan.knew_of is None or latest is None or latest.sequence <= plan.knew_of:
        return items
    later = [entry for entry in journal.headings if entry.sequence > plan.knew_of]
    written = {change.path for entry in later for change in journal.changes(entry)}
    groups = {item.together for item in items if item.together and item.path in written}
    stale = {item.path for item in items if item.path in written or item.together in groups}
    report.skipped += [Skip(path, CHANGED) for path in stale]
    return [item for item in items if item.path not in stale]


def _save(journal: Journal, disk: Disk, item: Item, *, of_session: bool = False) -> Written:
    now = disk.current(item.path, fresh=True)
    folder_makes_way = now.shape is Shape.FOLDER and not item.now.exists
    if (now != item.now and not folder_makes_way) or item.target is None:
        raise Problem(now.obstacle or CHANGED)
    if now.digest and journal.blobs.put(now.file_or_bytes) != now.digest:
        raise Problem(CHANGED)
    before = replace(item.now, modified=now.modified) if item.now.exists else item.now
    if folder_makes_way and not os.listdir(item.path):
        before = now  # no file's undo would bring an empty folder back
    born = birth_time(item.path) if now.shape is Shape.FILE else None
    return Written(item.path, before, item.target, of_session, item.found_as, item.together, item.database, born)


def _save_code(journal: Journal, items: list[Item], report: Report, progress: Progress) -> list[Written]:
    disk, changes = Disk(), []
    failed: dict[str | None, Skip] = {}
    for item in items:
        if not progress(0, len(items)):
            report.stopped = True
            break
        try:
            changes.append(_save(journal, disk, item))
        except (Problem, OSError) as error:
            unsaved = f"its current bytes could not be saved first: {cause_of(error)}"
            reason = error.message if isinstance(error, Problem) else unsaved
            report.skipped.append(Skip(item.path, reason))
            failed[item.together] = Skip(item.path, reason)
    failed.pop(None, None)
    if report.stopped:
        told = {skip.path for skip in report.skipped}
        report.skipped += [Skip(item.path, STOPPED) for item in items if item.path not in told]
        return []
    for change in changes:
        if culprit := failed.get(change.together):
            report.skipped.append(Skip(change.path, goes_with(change.path, culprit.path, culprit.reason)))
    return _from_saved_copies([change for change in changes if change.together not in failed], journal)


def _from_saved_copies(changes: list[Written], journal: Journal) -> list[Written]:
    """A file that is moved back gets its bytes from one that this very restore removes."""
    saved = {change.path: change.before.digest for change in changes}
    return [
        change._replace(after=journal.saved(change.after))
        if isinstance(change.after.source, str) and saved.get(change.after.source) == change.after.digest
        else change
        for change in changes
    ]


def _save_session(journal: Journal, items: Iterable[Item]) -> list[Written]:
    disk = Disk()
    try:
        return [_save(journal, disk, item, of_session=True) for item in items]
    except Problem as problem:
        raise Problem(f"Nothing was changed. The session can't be written: {problem.message}.") from problem


def _close_destination(plan: Plan) -> None:
    """A checkout may go into an empty folder that is there already, and is more open than the project."""
    mode = dict(plan.folder_modes).get(plan.root) if plan.purpose is Purpose.CHECKOUT else None
    status = status_of(plan.root)
    if (
        mode is not None
        and status
        and status.st_mode & ~mode & 0o055
        and Disk().keeps_modes(os.path.join(plan.root, ""))
    ):
        try:
            os.chmod(plan.root, stat.S_IMODE(status.st_mode) & (0o7700 | mode))
        except OSError as error:
            raise Problem(f"{plan.root} can't be made as private as the project.", "Name a new folder.") from error


def _begin(journal: Journal, plan: Plan, changes: list[Written]) -> Entry:
    sync_files([journal.blobs.path(change.before.digest) for change in changes if change.before.digest], journal.data)
    above = folders_above(change.path for change in changes if change.after.exists)
    deleted = {change.path for change in changes if not change.after.exists}
    missing = [folder for folder in above if not os.path.isdir(folder) or not deleted.isdisjoint(lineage(folder))]
    emptied = [folder for folder in folders_above(deleted) if inside(folder, plan.root) and os.path.isdir(folder)]
    entry = Entry(
        id=os.urandom(4).hex(),
        sequence=journal.next_sequence(),
        time=time.time(),
        purpose=plan.purpose,
        title=plan.title,
        root=plan.root,
        session_id=plan.session_id,
        checkpoint_id=plan.checkpoint_id,
        new_session_id=plan.session.id if plan.session else "",
        undoes=plan.undoes,
        files=changes,
        made_folders=sorted(missing),
        folder_modes={folder: stat.S_IMODE(os.lstat(folder).st_mode) for folder in emptied},
    )
    journal.begin(entry)
    return entry


def _carry_out(journal: Journal, entry: Entry, report: Report, progress: Progress) -> None:
    batches = Batches(journal, entry, dict(report.plan.folder_modes), progress)
    batches.write()
    done, report.stopped = batches.done, batches.stopped
    report.skipped += batches.skipped
    _settle_folders(entry, done, report.plan)
    _verify(done, entry.made_folders, report)
    of_session = [change for change in entry.files if change.of_session]
    if of_session and of_session[0].after.exists and sum(change.of_session for change in done) == len(of_session):
        report.session_id = entry.new_session_id
    try:
        if done:
            report.entry_id = entry.id
            journal.record(replace(entry, files=done, skipped=report.skipped))
        journal.close(entry)
    except OSError as error:
        report.warnings.append(f"The journal entry could not be closed ({cause_of(error)}). Undo still works.")


def _settle_folders(entry: Entry, done: list[Written], plan: Plan) -> None:
    wanted = {change.path for change in done if change.after.shape is Shape.FOLDER}
    emptied = folders_above(change.path for change in done if not change.after.exists)
    remove_empty({*entry.made_folders, *emptied.intersection(plan.tidy)} - wanted)
    made = set(entry.made_folders)
    for folder, mode in sorted(plan.folder_modes, reverse=True):
        if folder in made and not is_a_link(folder):
            with suppress(OSError):
                os.chmod(folder, mode)


def _verify(done: list[Written], made_folders: list[str], report: Report) -> None:
    """The bytes were verified as they were staged. This notices a disk or a program that has not kept them."""
    changed = {folder_of(path) for path in [*(change.path for change in done), *made_folders]}
    with suppress(OSError):
        sync_folders(set(filter(os.path.isdir, changed)))
    for change in done:
        if not change.of_session:
            (report.restored if change.after.exists else report.deleted).append(change.path)
        if change.after.shape is Shape.FILE and not _is_as_written(change):
            report.warnings.append(f"{change.path} was restored, but its bytes or mode have changed again already.")
    report.restored.sort()
    report.deleted.sort()


def _is_as_written(change: Written) -> bool:
    status, after = status_of(change.path), change.after
    return status is not None and (status.st_size, permissions(status.st_mode)) == (after.size, after.mode)


def _log_skips(places: Places, report: Report) -> None:
    if report.skipped and report.plan.session_id:
        lines = [f"{report.plan.title}: {report.headline}", *(f"skipped {s.path}: {s.reason}" for s in report.skipped)]
        try:
            log_debug(store_of_log(places, report.plan.session_id), report.plan.session_id, lines)
        except OSError as error:
            report.warnings.append(f"The skips could not be added to the debug log: {cause_of(error)}.")
