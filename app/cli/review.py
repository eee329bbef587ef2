"""`review`."""

from __future__ import annotations

from argparse import Namespace

from ckpt_tui.app.cli.authors import author_fields
from ckpt_tui.app.cli.chronicle import moment_in, reading, take_root
from ckpt_tui.app.cli.patches import is_for_a_person, print_patch
from ckpt_tui.app.cli.plans import carry_out
from ckpt_tui.app.cli.terminal import Terminal
from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.wording import count, one_line, short_id
from ckpt_tui.store.content.diff import CONTEXT, Diff, Hunk, hunk_text, laid_out, unified
from ckpt_tui.store.hooks.status import wiring_of
from ckpt_tui.store.notes import outbox
from ckpt_tui.store.queries.blame import Credit
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.review import actions
from ckpt_tui.store.review.authors import Labels
from ckpt_tui.store.review.changes import ChangedFile, Review, ReviewHunk, review_of
from ckpt_tui.store.review.marks import Marks, kept_in


def review(terminal: Terminal, options: Namespace) -> int:
    places = terminal.places
    chronicle = Chronicle(places, take_root(terminal, options))
    if options.note:
        return _print_note(terminal, chronicle.root, again=options.all)
    with reading(chronicle):
        found = review_of(places, chronicle.root, moment_in(chronicle, options.since) if options.since else None)
        kept = kept_in(places, found.root)
        named = options.keep or options.revert or (options.comment or [])[:1]
        hunks = list(map(found.hunk, named)) or [one for one in found.hunks if options.all or not one.is_among(kept)]
        labels = actions.labelled(places, found, hunks, {})
    if options.revert:
        return carry_out(terminal, options, actions.plan_reverting(places, found, labels))
    if options.dry_run and named:
        return terminal.result({"hunks": named}, ["Nothing was stored."])
    if options.keep:
        actions.keep(places, found, labels)
        return terminal.result({"kept": options.keep}, [f"Kept {count(len(labels), 'hunk')}."])
    if options.comment:
        session = actions.comment(places, found, hunks[0], labels[hunks[0]], options.comment[1])
        said = f"It goes with the next prompt of session {short_id(session)}."
        if not wiring_of(places, found.root).tells_the_model:
            said = "No hook will send it: `ckpt-tui review --note` prints it, and `ckpt-tui resume` carries it."
        return terminal.result({"hunk": hunks[0].id, "session_id": session}, [said])
    return _list(terminal, options, found, labels, kept)


def _print_note(terminal: Terminal, root: str, *, again: bool) -> int:
    note = (outbox.last_taken if again else outbox.take)(terminal.places.data, lambda note: inside(note.root, root))
    nothing = "No note has gone yet." if again else "Nothing new waits for the model. --all prints the last note again."
    return terminal.result({"note": note or None}, note.splitlines() or [nothing])


def _list(terminal: Terminal, options: Namespace, found: Review, labels: Labels, kept: Marks) -> int:
    files = list(dict.fromkeys(hunk.file for hunk in labels))
    if terminal.json:
        return terminal.result({"since": found.since, "files": [_fields(file, labels, kept) for file in files]}, ())
    for file in files:
        diff = laid_out(file.comparison, CONTEXT, exact=not is_for_a_person(options.raw))
        names = {drawn: _label(hunk, labels[hunk], kept) for hunk, drawn in _drawn(file, diff) if hunk in labels}
        diff.hunks = list(names)
        patch = unified(shown(file.path, found.root), file.comparison.old, file.comparison.new, diff, names)
        print_patch(terminal, file.path, patch, raw=options.raw)
    hidden = len(found.hunks) - len(labels)
    summary = f"{count(len(labels), 'hunk')} in {count(len(files), 'file')} since {found.since}"
    terminal.warn(f"{summary}; --all adds the {hidden:,} that you kept." if hidden else f"{summary}.")
    return terminal.result(None, ())


def _drawn(file: ChangedFile, diff: Diff) -> list[tuple[ReviewHunk, Hunk]]:
    return list(zip(file.hunks, diff.hunks or [Hunk(file.comparison.parts)], strict=True))


def _label(hunk: ReviewHunk, credits: list[Credit], kept: Marks) -> str:
    authors = [
        f'{short_id(one.session.id)}:{one.checkpoint.name} "{one_line(one.checkpoint.turn.text, 40)}"'
        if one.session and one.checkpoint
        else one.outsider
        for one in credits
    ]
    return f"hunk {hunk.id}{' (kept)' if hunk.is_among(kept) else ''}: {'; '.join(authors)}"


def _fields(file: ChangedFile, labels: Labels, kept: Marks) -> dict[str, object]:
    diff = laid_out(file.comparison, CONTEXT)
    hunks = [
        {
            "id": hunk.id,
            "kept": hunk.is_among(kept),
            "authors": [author_fields(credit.actor) for credit in labels[hunk]],
            "diff": hunk_text(diff, drawn) if drawn.lines else diff.summary,
        }
        for hunk, drawn in _drawn(file, diff)
        if hunk in labels
    ]
    return {"path": file.path, "action": file.action, "reason": file.doubt or None, "hunks": hunks}
