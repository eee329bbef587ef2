"""Short ways to write facts for the resolver. Times are small numbers, and the files are /p/a, /p/b and so on."""

from ckpt_tui.store.agents.changes import Edit, Replacement
from ckpt_tui.store.content.state import State
from ckpt_tui.store.facts.doubts import Doubt
from ckpt_tui.store.facts.effects import Append, Replace, Rewrite, Transfer, Unrecorded
from ckpt_tui.store.facts.events import NOW, Actor, Author, Change, Gap, Observation, Reach
from ckpt_tui.store.facts.gaps import Gaps
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.history.timeline import FileTimeline

US, THEM = "us", "them"


def version(data, evidence=Evidence.BACKUP, *doubts, mode=0o644, **times):
    found = Version.absent(evidence) if data is None else Version.of_state(State.of_bytes(data, mode), evidence)
    for doubt in doubts:
        found = found.doubted(doubt)
    # A whole number of seconds would be taken for a coarse disk's.
    return found._replace(**{name: time + 0.001 for name, time in times.items() if time is not None})


def seen(time, data, *doubts, **more):
    return Observation.of(time, version(data, Evidence.BACKUP, *doubts, **more))


def text_seen(time, text, *doubts):
    found = Version.of_text(text, Evidence.EDIT)
    for doubt in doubts:
        found = found.doubted(doubt)
    return Observation(time, lambda: found)


def link_seen(time):
    return Observation.of(time, Version(State.of_link(b"elsewhere"), Evidence.SNAPSHOT))


def committed(time, data):
    return Observation(time, lambda: version(data, Evidence.GIT, Doubt.COMMITTED), firm=False)


def today(data, written=None, born=None, **more):
    return Observation.of(NOW, version(data, Evidence.DISK, written=written, born=born, **more))


def command(time, text="tool", session=US, length=1):
    return Actor(Author.COMMAND, time - length / 2, time + length / 2, session, int(time // 10), text)


def does(time, effect, text="tool", session=US, **more):
    paths = (effect.source, effect.destination) if isinstance(effect, Transfer) else ()
    return Change(time, command(time, text, session), lambda: effect, paths=paths, **more)


def edit(time, old, new, original=None, session=US, everywhere=False, hunks=()):
    effect = Edit((Replacement(old, new, everywhere),), original, hunks)
    return Change(time, Actor(Author.AGENT, time - 0.5, time + 0.5, session, int(time // 10)), lambda: effect)


def writes(time, data, **more):
    return does(time, Replace(Version.of_bytes(data, Evidence.COMMAND)), **more)


def removes(time, found_a_file=False, **more):
    return does(time, Replace(Version.absent(Evidence.COMMAND), found_a_file=found_a_file), **more)


def appends(time, data, **more):
    return does(time, Append(data), **more)


def sed(time, old, new, **more):
    return does(time, Rewrite(lambda data: data.replace(old, new)), **more)


def alters(time, text="tool", **more):
    return does(time, Unrecorded(**more), text)


def checks_out(time, data):
    return does(time, Replace(version(data, Evidence.GIT), by_git=True), "git reset --hard")


def moves(time, source, destination, *, copies=False, found_a_file=False, **more):
    transfer = Transfer(f"/p/{source}", f"/p/{destination}", not copies, not copies, found_a_file)
    return does(time, transfer, **more)


def restores(time, data, author=Author.UNKNOWN, session=US):
    effect = Replace(data if isinstance(data, Version) else version(data, Evidence.RESTORED))
    return Change(time, Actor(author, time, time, session), lambda: effect, restore=True)


def pause(start, end):
    return Gap(Actor(Author.OUTSIDE, start, end), Reach.PAUSE)


def runs(time, text="tool", reach=Reach.ANY_FILE, session=US, length=1):
    return Gap(command(time, text, session, length), reach)


def line_of(*facts, **files):
    """Loose facts are gaps, or are of the file `a`. Each change is a call at work, as in a transcript."""
    gaps = [fact for fact in facts if isinstance(fact, Gap)]
    files = {"a": [fact for fact in facts if not isinstance(fact, Gap)]} | files
    changes = (fact for theirs in files.values() for fact in theirs if isinstance(fact, Change) and not fact.restore)
    gaps += [Gap(change.actor, Reach.NAMED_FILES) for change in changes]
    long_calls = [gap.actor for gap in gaps if gap.reach is not Reach.PAUSE and gap.actor.ended - gap.actor.started > 2]

    def has_a_wait(start, end):
        return any(call.started < end and start < call.ended for call in long_calls)

    return FileTimeline({f"/p/{name}": theirs for name, theirs in files.items()}, Gaps(gaps, has_a_wait))


def told(found):
    """A guess's bytes and how much it is doubted, or None if there is no guess."""
    return found and (
        found.data(),
        "uncertain" if found.is_uncertain else "likely" if found.is_doubted else "undoubted",
    )
