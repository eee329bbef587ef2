"""The three promises of the history, over random days. CKPT_DAYS=100-400 plays those seeds instead."""

import os
from contextlib import closing

import pytest

from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.queries.answers import find
from ckpt_tui.store.queries.history import History
from tests.store.live_day import RandomDay, after_default_restore, files_of, install_scripts, marks_in
from tests.support import posix_only

pytestmark = posix_only
# Two lose a file that no source has a copy of. In two, other people's lines go through a copy or a move unseen.
RARE_DAYS = [220, 230, 773, 778]
SEEDS = range(*map(int, os.environ["CKPT_DAYS"].split("-"))) if "CKPT_DAYS" in os.environ else [*range(10), *RARE_DAYS]
SOURCES = ("backups", "git", "snapshots", "shell diffs", "start status")


def exact_bytes(day):
    """By prompt number and name. None is no file."""
    session, project, found = day.session, day.session.loaded(), {}
    names = set().union(*session.befores, *session.afters, files_of(day.project))
    for turn in project.session.turns:
        with closing(History(project, [turn.time])) as history:
            for name in names:
                answer = find(history, str(day.project / name), turn.time)
                if answer.state and answer.certainty is Certainty.EXACT:
                    found[turn.number, name] = answer.state.read() if answer.state.digest else None
    return found


def true_bytes(day, number, name):
    """What others did after the prompt, and before the session first touched the file, may stay in it."""
    session = day.session
    later = [*session.befores[1:], files_of(day.project)]
    allowed = [session.befores[number - 1].get(name)]
    for before, after, following in list(zip(session.befores, session.afters, later, strict=True))[number - 1 :]:
        if before.get(name) != after.get(name):
            break
        allowed.append(following.get(name))
    return allowed


def left_no_trace(day, name, data):
    """A file that came after the session's start and went unseen is taken never to have been there."""
    return name not in day.session.befores[0] and marks_in({name: data}).isdisjoint(marks_in(files_of(day.project)))


def wrong_claims(day, exact):
    for (number, name), data in sorted(exact.items()):
        truths = true_bytes(day, number, name)
        if data not in truths and not (data is None and left_no_trace(day, name, truths[0])):
            yield f"WRONG {name} before prompt {number}: {data} is not {truths[0]}"


def lost_lines(day):
    session, now = day.session, files_of(day.project)
    for number, before in enumerate(session.befores, 1):
        # A line that was out of the files at the prompt, as in a stash, was put there by whoever brought it back.
        theirs = {mark for mark, prompts in day.theirs.items() if prompts >= number or mark in marks_in(before)}
        plans = {"rewind": session.rewind(number), "merge": session.rewind(number, merge=True)}
        for kind, plan in (plans | {"revert": session.revert(number)}).items():
            if lost := theirs & marks_in(now) - marks_in(after_default_restore(plan, now)):
                yield f"LOST by {kind} {number}: {lost}"


def is_likely_unchanged(day, number, name):
    """Git put its own copy back over changes that nothing had seen."""
    project, path = day.session.loaded(), str(day.project / name)
    moment = project.session.turns[number - 1].time
    with closing(History(project, [moment])) as history:
        answer = find(history, path, moment)
        return answer.certainty is Certainty.LIKELY and answer.state == history.now(path)


def unlisted_files(day):
    session, now = day.session, files_of(day.project)
    for number in range(1, len(session.befores) + 1):
        turns = list(zip(session.befores, session.afters, strict=True))[number - 1 :]
        changed = {name for old, new in turns for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
        plan = session.rewind(number)
        listed = {os.path.relpath(item.path, plan.root) for item in plan.items}
        listed |= {name for name in changed for warning in plan.warnings if name in warning}
        for name in sorted(changed - listed):
            was_seen = name in now or name in session.befores[0]
            differs = now.get(name) not in true_bytes(day, number, name)
            is_watched = was_seen and day.has_git and not name.endswith(".env")
            if differs and is_watched and not is_likely_unchanged(day, number, name):
                yield f"UNLISTED {name} at {number}"


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_exact_is_true_with_any_source_gone_and_other_peoples_lines_stay(places, shop, tools, cli, seed):
    install_scripts(tools)
    hooks = seed % 5 == 4
    if hooks:
        cli.json("hooks", "install", "--yes")
    day = RandomDay(places, shop, seed, hooks=hooks)
    exact = exact_bytes(day)
    faults = [*wrong_claims(day, exact), *lost_lines(day), *unlisted_files(day)]
    for source in SOURCES:
        with day.without(source) as was_there:
            poorer = exact_bytes(day) if was_there else {}
        news = {key: data for key, data in poorer.items() if key not in exact or exact[key] != data}
        faults += [f"without {source}: {fault}" for fault in wrong_claims(day, news)]
    assert exact, "doubting everything would be safe, and useless"
    assert not faults, "\n".join(["", *day.log, *faults])
