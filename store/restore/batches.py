"""Writing a journal entry's files: stage a batch, sync it once, then rename each into place."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from ckpt_tui.store.base.errors import Problem, cause_of
from ckpt_tui.store.base.system import sync_files
from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.restore.databases import why_in_use
from ckpt_tui.store.restore.entries import Entry, Written
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.order import Unit, rounds
from ckpt_tui.store.restore.plan import Skip, goes_with
from ckpt_tui.store.restore.writer import Writer, discard, why_failed

# Told how many files are done, and of how many. It returns False to stop at the next file.
Progress = Callable[[int, int], bool]
STOPPED = "the restore was stopped before it"
_MOST_FILES, _MOST_BYTES = 2000, 64_000_000


class Batches:
    def __init__(self, journal: Journal, entry: Entry, folder_modes: Mapping[str, int], progress: Progress) -> None:
        self._journal, self._entry, self._progress = journal, entry, progress
        self._writer = Writer(folder_modes)
        self.done: list[Written] = []
        self.skipped: list[Skip] = []
        self.stopped = False

    def write(self) -> None:
        for batch in self._batches():
            self._writer.look_again()
            staged = [unit for unit in batch if self._stage(unit)]
            try:
                self._sync([place for unit in staged if not unit.clearing for place in unit.rest])
            except OSError as error:
                for unit in staged:
                    self._give_up(unit.places, cause_of(error))
                continue
            for unit in staged:
                self._commit(unit)

    def _batches(self) -> Iterator[list[Unit]]:
        files = self._entry.files
        for units in rounds(files):
            batch: list[Unit] = []
            count = size = 0
            for unit in units:
                if count >= _MOST_FILES or size >= _MOST_BYTES:
                    yield batch
                    batch, count, size = [], 0, 0
                batch.append(unit)
                count += len(unit.rest)
                size += sum(files[place].after.size for place in unit.rest)
            yield batch

    def _sync(self, staged: list[int]) -> None:
        entry = self._entry
        sync_files([entry.temporary(place) for place in staged if entry.files[place].after.shape is Shape.FILE])
        self._writer.look_again()

    def _is_stopped(self) -> bool:
        if not self.stopped:
            self.stopped = not self._progress(len(self.done) + len(self.skipped), len(self._entry.files))
        return self.stopped

    def _stage(self, unit: Unit) -> bool:
        if self._is_stopped():
            self.skipped += [Skip(self._entry.files[place].path, STOPPED) for place in unit.places]
            return False
        for place in unit.clearing or unit.rest:
            try:
                self._writer.stage(self._entry.files[place], self._entry.temporary(place))
            except (Problem, OSError) as error:
                self._give_up(unit.places, why_failed(error, self._entry.files[place].path), place)
                return False
        return True

    def _commit(self, unit: Unit) -> None:
        if self._is_stopped():
            self._give_up(unit.places, STOPPED)
            return
        entry, files, places = self._entry, self._entry.files, unit.places
        place = places[0]
        written: list[int] = []
        try:
            of_databases = [files[one].path for one in places if files[one].database]
            if of_databases and (reason := why_in_use(of_databases)):
                self._give_up(places, reason)
                return
            if unit.clearing:
                for place in unit.clearing:
                    files[place] = self._writer.commit(files[place], entry.temporary(place))
                    written.append(place)
                for place in unit.rest:
                    self._writer.stage(files[place], entry.temporary(place))
                self._sync(unit.rest)
            for place in unit.rest[1:]:
                self._writer.expect(files[place])
            for place in unit.rest:
                files[place] = self._writer.commit(files[place], entry.temporary(place))
                written.append(place)
        except (Problem, OSError) as error:
            written = self._take_back(places, written)
            self._give_up(sorted(set(places).difference(written)), why_failed(error, files[place].path), place)
        self.done += [files[one] for one in written]

    def _take_back(self, places: list[int], written: list[int]) -> list[int]:
        """Returns what stays written. Nothing is taken back past a failure: that could leave a moved file nowhere."""
        for place in places:
            discard(self._entry.temporary(place))
        while written and self._taken_back(written[-1]):
            written = written[:-1]
        self._writer.look_again()
        return written

    def _taken_back(self, place: int) -> bool:
        change, temporary = self._entry.files[place], self._entry.temporary(place)
        inverse = Written(change.path, change.after, self._journal.saved(change.before), change.of_session)
        self._writer.look_again()
        with suppress(Problem, OSError):
            self._writer.stage(inverse, temporary)
            sync_files([temporary] if inverse.after.shape is Shape.FILE else [])
            self._writer.commit(inverse, temporary)
            return True
        discard(temporary)
        return False

    def _give_up(self, places: list[int], reason: str, culprit: int | None = None) -> None:
        files = self._entry.files
        for place in places:
            discard(self._entry.temporary(place))
            if culprit is None or place == culprit:
                self.skipped.append(Skip(files[place].path, reason))
            elif not files[place].of_session:
                path = files[place].path
                self.skipped.append(Skip(path, goes_with(path, files[culprit].path, reason)))
