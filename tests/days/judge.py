"""The history's promises about a simulated day, judged by the bytes that were really there."""

import os
import re
from collections import Counter
from contextlib import closing

from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.history.answers import answer_at
from ckpt_tui.store.history.project import History
from ckpt_tui.store.queries.checkpoints import Checkpoint
from ckpt_tui.store.queries.chronicle import Chronicle
from tests.store.live_day import after_default_restore, files_of

WRONG, DISAGREE, LOST, UNLISTED = FAULTS = ("wrong exact", "disagreements", "typed lines lost", "files not listed")
SOURCES = ("backups", "git", "snapshots", "shell diffs", "start status")
_MARK = re.compile(rb"zq(\d+)")


def marks_in(files):
    return {int(mark) for data in files.values() if data for mark in _MARK.findall(data)}


def bytes_of(state):
    return state.read() if state.digest else None


class Verdict:
    """`faults` has a line for each, and `counts` has how many there are of each kind, and the other figures."""

    def __init__(self, day, sources=()):
        """Claims are judged again with each of the `sources` taken away."""
        self.faults, self.counts = [], Counter()
        self._day, self._now = day, files_of(day.project)
        self._names = sorted({name for deed in day.deeds for name in deed.after})
        with closing(Chronicle(day.places, str(day.project)).history()) as self._whole:
            for number in range(1, len(day.session.befores) + 1):
                self._judge_claims(number, agreeing_with=self._whole)
                self._judge_plans(number)
        for source in sources:
            with day.without(source) as was_there:
                for number in range(1, len(day.session.befores) + 1) if was_there else ():
                    self._judge_claims(number, remark=f" without {source}")

    def _fault(self, kind, words):
        self.counts[kind] += 1
        self.faults.append(f"{kind}: {words}")

    def _judge_claims(self, number, agreeing_with=None, remark=""):
        """A session's history is the one that restores ask; the project's whole one is that of `log` and `blame`."""
        session, project = self._day.session, self._day.session.loaded()
        turn = project.session.turns[number - 1]
        moments = {turn.time: session.befores[number - 1], Checkpoint.after(turn).time: session.afters[number - 1]}
        with closing(History(project, list(moments))) as history:
            for name in self._names:
                path = str(self._day.project / name)
                for (moment, truth), when in zip(moments.items(), ("before", "after"), strict=True):
                    answer, about = answer_at(history, path, moment), f"{name} {when} prompt {number}{remark}"
                    self.counts["answers"] += not remark
                    if answer.certainty is Certainty.EXACT:
                        self.counts["exact"] += not remark
                        if bytes_of(answer.state) != truth.get(name):
                            self._fault(WRONG, f"{about}: {bytes_of(answer.state)} is not {truth.get(name)}")
                    if agreeing_with and _bytes_told(answer) != _bytes_told(answer_at(agreeing_with, path, moment)):
                        self._fault(DISAGREE, f"the bytes of {about}")
                if agreeing_with and _authors(history, path, turn.time) != _authors(agreeing_with, path, turn.time):
                    self._fault(DISAGREE, f"the authors of {name} since prompt {number}")

    def _judge_plans(self, number):
        day, session, now = self._day, self._day.session, self._now
        then = session.befores[number - 1]
        # The true files of that moment lack an older line that was put away then, as in a stash.
        theirs = {mark for mark, prompts in day.theirs.items() if prompts >= number or mark in marks_in(then)}
        rewind = session.rewind(number)
        plans = {"rewind": rewind, "merge": session.rewind(number, merge=True), "revert": session.revert(number)}
        for kind, plan in plans.items():
            if lost := theirs & marks_in(now) - marks_in(after_default_restore(plan, now)):
                self._fault(LOST, f"by {kind} {number}: {lost}")

        deeds = [deed for deed in day.deeds if deed.prompts >= number]
        changed = {
            name for deed in deeds if deed.is_the_sessions for name in deed.names if now.get(name) != then.get(name)
        }
        listed = {os.path.relpath(item.path, rewind.root) for item in rewind.items}
        for name in sorted(changed - listed):
            self._judge_omission(name, number, rewind, deeds)
        own, restored = changed - _touched_by_others(deeds), after_default_restore(rewind, now)
        self.counts["files"] += len(own)
        self.counts["back"] += sum(restored.get(name) == then.get(name) for name in own)
        self.missed = getattr(self, "missed", []) + [
            (number, name) for name in own if restored.get(name) != then.get(name)
        ]

    def _judge_omission(self, name, number, plan, deeds):
        ours = [deed for deed in deeds if deed.is_the_sessions and name in deed.names]
        if not any(_still_shows(deed, name, self._now, self._day.session.befores[number - 1]) for deed in ours):
            return
        if name not in self._now and not self._was_ever_shown(name):
            self.counts["gone, and nothing shows that it was there"] += 1
            self.counts["... and the plan says that a command removed more"] += bool(plan.unreached)
        else:
            self._fault(UNLISTED, f"{name} at {number}")

    def _was_ever_shown(self, name):
        """Whether a tool, a plain command, git or a snapshot could tell anyone that there was such a file."""
        day = self._day
        statuses = [line for path in day.places.client.rglob("*.jsonl") for line in path.open() if "gitStatus" in line]
        committed = day.session._run("git log --all --reflog --name-only --format=")[1].split() if day.has_git else ()
        return day.hooks or name in day.named or name in committed or name in "".join(statuses)


def _still_shows(deed, name, now, then):
    """Whether any of what it did to the file is left, in the lines or in whether there is a file at all."""
    if (name in now) != (name in then):
        return (name in deed.after) == (name in now) != (name in deed.before)
    old, new, today, earlier = (
        set(files.get(name, b"").splitlines()) for files in (deed.before, deed.after, now, then)
    )
    return bool((new - old) & (today - earlier) or (old - new) & (earlier - today))


def _touched_by_others(deeds):
    """With every name under which the same lines have been."""
    names = {name for deed in deeds if not deed.is_the_sessions for name in deed.names}
    versions = [(name, marks_in({name: side.get(name)})) for deed in deeds for side in deed[2:] for name in deed.names]
    while True:
        marks = set().union(*(marks for name, marks in versions if name in names))
        more = {name for name, theirs in versions if theirs & marks} - names
        if not more:
            return names
        names |= more


def _bytes_told(answer):
    return answer.state and (answer.state.digest, bool(answer.doubt))


def _authors(history, path, moment):
    changes = history.file(path).transitions_of(path, after=moment)
    return [(one.actor.author, one.actor.session_id, one.actor.prompt_number) for one in changes]
