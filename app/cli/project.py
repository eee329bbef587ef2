"""`show`, `compare`, `recover` and `checkout`: the commands on a project's moments."""

from __future__ import annotations

import base64
import os
import sys
from argparse import Namespace
from contextlib import closing

from ckpt_tui.app.cli.chronicle import here, open_chronicle, reading, recorded_moment, require_same_project, take_root
from ckpt_tui.app.cli.patches import print_patch, would_be_altered
from ckpt_tui.app.cli.plans import carry_out, resolve
from ckpt_tui.app.cli.terminal import DONE, PARTIAL, Terminal
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.wording import visible
from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.content.text import decode, is_text
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.moments import Moment, moment_of, require_recorded
from ckpt_tui.store.queries.touches import touches_of_file
from ckpt_tui.store.queries.trees import Difference, answer_for, differences
from ckpt_tui.store.queries.unknown import unknown_path


def show(terminal: Terminal, options: Namespace) -> int:
    chronicle, path = open_chronicle(terminal, options, options.path, options.moment)
    moment = recorded_moment(terminal, options.moment, chronicle)
    with reading(chronicle), closing(chronicle.history([moment.time])) as history:
        touches = touches_of_file(history, path)
        answer = answer_for(history, path, moment)
        renamed = next((touch for touch in touches if touch.moved_from and touch.time > moment.time), None)
        if renamed and renamed.moved_from and not (answer.state and answer.state.exists):
            path = renamed.moved_from
            answer = answer_for(history, path, moment)
            terminal.warn(f"Its name was {shown(path, chronicle.root)} then.")
    state, hint = answer.state, f"`ckpt-tui log {shown(path, chronicle.root)}` lists its versions."
    if not (touches or os.path.lexists(path) or (state and state.exists)):
        raise unknown_path(chronicle, path)
    if state is None:
        raise Problem(f"What {path} held {moment.when} is not known: {answer.why}.", hint)
    if state.shape not in (Shape.FILE, Shape.LINK):
        raise Problem(f"There was no file {path} {moment.when}.", hint)
    data = state.read()
    if answer.warning:
        terminal.warn(f"{answer.certainty.value.capitalize()}, not exact: {answer.why}.")
    if terminal.json:
        fields = {"path": path, "certainty": answer.certainty.value, "reason": answer.why or None}
        text = decode(data) if is_text(data) else None
        terminal.result(fields | {"text": text, "base64": base64.b64encode(data).decode()}, ())
    elif sys.stdout.isatty() and not options.raw:
        print(visible(decode(data).replace("\r\n", "\n")), end="")
    else:
        sys.stdout.buffer.write(data)
    return PARTIAL if answer.doubt else DONE


def _moments(terminal: Terminal, options: Namespace, *typed: str) -> tuple[Chronicle, list[Moment]]:
    """They belong to the project of the first that names one, or else to the current folder's."""
    moments = [moment_of(terminal.places, one, here()) for one in typed]
    roots = [moment.root for moment in moments if moment.root]
    folder = take_root(terminal, options, *roots[:1])
    chronicle = Chronicle(terminal.places, roots[0] if roots else folder)
    for moment in moments:
        require_same_project(chronicle, moment)
        require_recorded(chronicle, moment)
    return chronicle, moments


def compare(terminal: Terminal, options: Namespace) -> int:
    from ckpt_tui.store.content.patches import git_patch

    chronicle, (old, new) = _moments(terminal, options, options.old, options.new)
    with reading(chronicle):
        found = differences(chronicle, old, new)
    wanted = [resolve(typed, chronicle.root, (one.path for one in found)) for typed in options.path]
    found = [one for one in found if not wanted or any(inside(one.path, path) for path in wanted)]
    files = []
    for one in found:
        name = shown(one.path, chronicle.root)
        before, after = one.old.state, one.new.state
        if terminal.json:
            text = git_patch(name, before, after).encode(errors="replace").decode() if before and after else None
            files.append(_difference_fields(one) | {"diff": text})
        elif before and after:
            patch = git_patch(name, before, after)
            if would_be_altered(patch, raw=options.raw):
                terminal.warn(f"{name} has control characters, so its patch is binary; --raw gives it as text.")
                patch = git_patch(name, before, after, as_binary=True)
            print_patch(terminal, name, patch, raw=options.raw)
            if one.certainty is not Certainty.EXACT:
                terminal.warn(f"Not exact: {name}: {one.why}.")
        else:
            terminal.warn(f"Left out: {name}: {one.why}.")
    terminal.warn(*chronicle.problems)
    if not found and not terminal.json:
        terminal.warn("Nothing differs.")
    terminal.result({"files": files}, ())
    return DONE if all(one.old.state and one.new.state for one in found) else PARTIAL


def _difference_fields(one: Difference) -> dict[str, object]:
    return {"path": one.path, "action": one.action, "certainty": one.certainty.value, "reason": one.why or None}


def recover(terminal: Terminal, options: Namespace) -> int:
    from ckpt_tui.store.plans.recover import plan_recover

    chronicle, path = open_chronicle(terminal, options, options.path, options.at)
    moment = recorded_moment(terminal, options.at, chronicle) if options.at else None
    with reading(chronicle):
        plan = plan_recover(chronicle, path, moment)
    return carry_out(terminal, options, plan)


def checkout(terminal: Terminal, options: Namespace) -> int:
    from ckpt_tui.store.plans.checkout import plan_checkout

    chronicle, (moment,) = _moments(terminal, options, options.moment)
    with reading(chronicle):
        plan = plan_checkout(chronicle, moment, os.path.join(here(), os.path.expanduser(options.folder)))
    return carry_out(terminal, options, plan)
