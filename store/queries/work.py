"""What a session's prompts did, and one file's versions through it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass

from ckpt_tui.store.agents.session import Act, Session, Turn
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import folders_above, inside, moved
from ckpt_tui.store.content.diff import lines_changed
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.facts.events import BEGINNING, NOW, Author
from ckpt_tui.store.history.answers import Answer, answer_at, answer_of
from ckpt_tui.store.history.changed_paths import discovered, ran_programs
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.history.transition import Transition
from ckpt_tui.store.queries.checkpoints import Checkpoint

# Counting lines takes reading the files, so past this many in a prompt they are only listed.
_MOST_COUNTED = 200
# Earlier ones show only the files that their own records name.
_MOST_PROMPTS = 2000
LineCounts = dict[str, tuple[int, int]]


@dataclass(frozen=True, slots=True)
class Did:
    path: str
    before: Answer
    after: Answer


@dataclass(frozen=True, slots=True)
class Work:
    """Lines added and removed in each file: by turn id, and for each command by the time at which it ended.

    Paths are as the transcript has them.
    """

    by_prompt: dict[str, LineCounts]
    by_command: dict[float, LineCounts]

    def as_logged(self, session: Session) -> Work:
        """With the files that the project's log counts: those in the project, and any that a tool edited."""
        edited = _edited_by(session)

        def logged(files: LineCounts) -> LineCounts:
            left_out = _uncounted(files, session.root, edited)
            return {path: lines for path, lines in files.items() if path not in left_out}

        by_prompt = {prompt: logged(files) for prompt, files in self.by_prompt.items()}
        return Work(by_prompt, {ended: logged(files) for ended, files in self.by_command.items()})

    def of_step(self, step: Checkpoint) -> LineCounts:
        call = step.call
        if call and call.act is Act.EDIT:
            return {edit.subject: (edit.added, edit.removed) for edit in step.edits}
        return self.by_command.get(call.ended, {}) if call else {}


def uncounted(paths: Collection[str], project: Project) -> dict[str, str]:
    """Those of a prompt's paths that its count of files leaves out, each with why."""
    edited = {moved(path, project.session.root, project.root) for path in _edited_by(project.session)}
    return _uncounted(paths, project.root, edited)


def _edited_by(session: Session) -> set[str]:
    return {path for turn in session.turns for path in turn.changed_files()}


def _uncounted(paths: Collection[str], root: str, edited: set[str]) -> dict[str, str]:
    folders = folders_above(paths)
    reasons = {path: "a folder" for path in paths if path in folders}
    reasons |= {path: "outside the project" for path in paths if not inside(path, root)}
    return {path: reason for path, reason in reasons.items() if path not in edited}


def paths_of(history: History, checkpoint: Checkpoint) -> list[str]:
    """Those that the prompt or the step may have changed."""
    turn, (start, end) = checkpoint.turn, checkpoint.span
    if checkpoint.call and checkpoint.call.act is Act.EDIT:
        return [history.placing.place(edit.subject) for edit in checkpoint.edits]
    paths = history.snapshots.changed(start, end) | history.named(start, end)
    if _ran_a_program(turn):
        paths |= discovered(history, turn.time) | history.named(start) | history.transcript.backups.paths(turn.time)
        if history.git_ran:
            paths |= history.named(BEGINNING, start)  # git may have left no trace of them
    return sorted(paths)


def _ran_a_program(turn: Turn) -> bool:
    return any(call.act in (Act.SHELL, Act.HOOK, Act.REMOTE) for call in turn.calls)


def is_work_of(step: Transition, history: History, checkpoint: Checkpoint) -> bool:
    return step.is_by(history.session.id) and checkpoint.is_work_of(step.actor)


def may_be_work_of(step: Transition, history: History, checkpoint: Checkpoint) -> bool:
    """One of its commands wrote the file last, and someone else may have changed it before that."""
    suspect = step.suspects[0] if step.actor.author is Author.UNKNOWN and step.suspects else None
    return suspect is not None and suspect.session_id == history.session.id and checkpoint.is_work_of(suspect)


def what_it_did(project: Project, checkpoint: Checkpoint) -> list[Did]:
    """What the step changed, or else the whole prompt. The project's folder may be gone."""
    with closing(History(project, [checkpoint.turn.time], for_its_session=True)) as history:
        history.expect(paths := paths_of(history, checkpoint))
        found = (_did(history, history.file(path), path, checkpoint) for path in paths)
        return [did for did in found if did]


def what_each_prompt_did(project: Project) -> dict[Turn, list[Did]]:
    turns = project.session.turns
    done: dict[Turn, list[Did]] = {turn: [] for turn in turns}
    with closing(History(project, [turns[0].time], for_its_session=True)) as history:
        history.expect(paths := sorted({*_paths_of_commands(history), *history.named(BEGINNING)}))
        for path in paths:
            timeline = history.file(path)
            for turn, own in _by_turn(history, timeline, path).items():
                if did := _net_effect(history, timeline, own, turn.time):
                    done[turn].append(did)
    return done


def _did(history: History, timeline: FileTimeline, path: str, checkpoint: Checkpoint) -> Did | None:
    steps = timeline.transitions_of(path)
    own = [step for step in steps if is_work_of(step, history, checkpoint) or may_be_work_of(step, history, checkpoint)]
    return _net_effect(history, timeline, own, checkpoint.span[0]) if own else None


def _net_effect(
    history: History, timeline: FileTimeline, own: list[Transition], start: float, *, with_proof: bool = True
) -> Did | None:
    path = own[0].path
    now = history.now(path)
    before = answer_of(timeline.sides_of(own[0], with_proof=with_proof)[0], now)
    after = answer_of(timeline.sides_of(own[-1], with_proof=with_proof)[1], now)
    if before.state is None:
        before = answer_at(history, path, start)
    if before.state and before.state == after.state:
        return None
    is_scratch = before.state is None and after.state and not after.state.exists and len(own) > 1
    is_elsewhere = not inside(path, history.project.root) and before.state is None and own[0].actor.command
    return None if is_scratch or is_elsewhere else Did(path, before, after)


def work_of(project: Project, still_wanted: StillWanted = lambda: True) -> Work:
    """The client counts the lines of its own edits, so a file is resolved only if that may not be all, or the net."""
    turns = project.session.turns
    work = Work({turn.id: turn.changed_files() for turn in turns}, defaultdict(dict))
    first = next((turn for turn in turns[-_MOST_PROMPTS:] if _ran_a_program(turn) or _edited_again(turn)), None)
    if first is None:
        return work
    with closing(History(project, [first.time], still_wanted=still_wanted, for_its_session=True)) as history:
        again = (history.placing.place(path) for turn in project.session.since(first) for path in _edited_again(turn))
        history.expect(paths := sorted({*_paths_of_commands(history), *again}))
        for path in paths:
            timeline = history.file(path)
            for turn, own in _by_turn(history, timeline, path).items():
                commands = dict.fromkeys(step.actor.ended for step in own if step.actor.command)
                if commands or len(own) > 1:
                    _count(work.by_prompt[turn.id], history, timeline, own, turn.time)
                for ended in commands:
                    steps = [step for step in own if step.actor.ended == ended]
                    _count(work.by_command[ended], history, timeline, steps, steps[0].actor.started)
    return work


def _edited_again(turn: Turn) -> list[str]:
    return [
        path for path, edits in Counter(call.subject for call in turn.calls if call.changes_file).items() if edits > 1
    ]


def _count(counts: LineCounts, history: History, timeline: FileTimeline, own: list[Transition], start: float) -> None:
    recorded = history.placing.recorded(own[0].path)
    if len(counts) >= _MOST_COUNTED:
        counts.setdefault(recorded, (0, 0))
    elif did := _net_effect(history, timeline, own, start, with_proof=False):
        old, new = did.before.state, did.after.state
        counts[recorded] = lines_changed(old, new) if old and new else counts.get(recorded, (0, 0))


def _by_turn(history: History, timeline: FileTimeline, path: str) -> dict[Turn, list[Transition]]:
    found: dict[Turn, list[Transition]] = defaultdict(list)
    for step in timeline.transitions_of(path, after=history.since):
        turn = history.session.turn_at(step.actor.ended)
        prompt = Checkpoint.before(turn) if turn else None
        if prompt and (is_work_of(step, history, prompt) or may_be_work_of(step, history, prompt)):
            found[prompt.turn].append(step)
    return found


def _paths_of_commands(history: History) -> list[str]:
    since, commands = history.since, history.sources.played
    paths = commands.paths(since, NOW, history.session.id) if commands else set()
    if ran_programs(history, since):
        paths |= history.snapshots.changed(since, NOW) | discovered(history, since)
    if history.git_ran:
        paths |= history.named(BEGINNING)
    return sorted(paths)


@dataclass(frozen=True, slots=True)
class FileVersion:
    """The file just before `turn`."""

    turn: Turn
    answer: Answer


def file_versions(project: Project, path: str) -> list[FileVersion]:
    """Oldest first: one for each prompt that changed the file, or before which it had been changed."""
    session = project.session
    if not session.turns:
        return []
    with closing(History(project, [turn.time for turn in session.turns])) as history:
        steps = history.file(path).transitions_of(path, after=history.since)
        changing = {session.turn_at(step.actor.ended) for step in steps if step.is_by(session.id)}
        changing |= {turn for turn in session.turns if history.placing.recorded(path) in turn.changed_files()}
        latest = {session.turn_at(min(step.time, step.actor.ended)) for step in steps}
        following = {session.turns[turn.number] for turn in latest if turn and turn.number < len(session.turns)}
        versions: list[FileVersion] = []
        for turn in (turn for turn in session.turns if turn in changing or turn in following):
            answer = answer_at(history, path, turn.time)
            if versions and answer.state and versions[-1].answer.state == answer.state:
                if versions[-1].turn in changing or turn not in changing:
                    continue
                versions.pop()
            versions.append(FileVersion(turn, answer))
        return versions
