"""The command lines of `sed -i`, `perl -i` and `awk -i inplace`."""

from __future__ import annotations

import re

from ckpt_tui.store.base.system import HAS_GNU_PROGRAMS
from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.shell.actions import Alter, Editor, Operation, Unnamed, Write
from ckpt_tui.store.shell.invocations import Invocation
from ckpt_tui.store.shell.options import split
from ckpt_tui.store.shell.perl import perl_editor
from ckpt_tui.store.shell.sed import sed_editor
from ckpt_tui.store.shell.sed_writes import files_written_by
from ckpt_tui.store.shell.words import is_device, is_plain, place

_SED_IN_PLACE = re.compile(r"(?:-([Ernsuz]*)i|--in-place=?)(.*)", re.DOTALL)
_SED_VALUED = ("-e", "--expression", "-f", "--file", "-l")
_PERL_SWITCHES = re.compile(r"-((?:[pnlaw]|0[0-7]*)*)(?:i(.*)|([eE]))?")


def edits_in_place(step: Invocation) -> list[Operation] | None:
    """None if it is no such command."""
    if not step.program.standard:
        return None
    if step.program.name == "sed":
        return _sed(step)
    if step.program.name == "perl":
        return _perl(step)
    if step.program.name == "awk" and step.program.arguments[:2] == ["-i", "inplace"]:
        arguments = split(step.program.arguments[2:], ("-v", "-F", "-f"), in_front=True)
        return _altered(step, arguments.operands[0 if arguments.has("-f") else 1 :], None, "")
    return None


def _sed(step: Invocation) -> list[Operation]:
    words = list(step.program.arguments)
    backup = None
    gnu = HAS_GNU_PROGRAMS
    for position, word in enumerate(words):
        found = _SED_IN_PLACE.fullmatch(word)
        if found is None:
            continue
        other_options, backup = found.groups()
        before, after = words[:position], words[position + 1 :]
        if not backup:
            gnu = not _starts_with_a_bsd_ending(before, after)
            backup = "" if gnu else after.pop(0)
        words = [*before, f"-{other_options}", *after] if other_options else before + after
        break
    arguments = split(words, _SED_VALUED)
    scripts, files = arguments.values("-e", "--expression"), arguments.operands
    if not scripts and not arguments.has("-f", "--file"):
        scripts, files = files[:1], files[1:]
    script = "\n".join(scripts)
    editor = None
    is_in_order = not (arguments.has("-e") and arguments.has("--expression"))
    if is_plain(script) and is_in_order and arguments.only("-e --expression -E -r --regexp-extended -s"):
        editor = sed_editor(script, extended=arguments.has("-E", "-r", "--regexp-extended"), gnu=gnu)
    written = None if arguments.has("-f", "--file") else files_written_by(script)
    others = [Operation(Write(place(path, step.cwd), None)) for path in written or () if not is_device(path)]
    if written is None:
        others.append(Operation(Unnamed(Reach.ANY_FILE)))
    if backup is None:
        return others
    # Each family fails on the other's way to write -i, which a later command's success would hide.
    return _altered(step, files, editor, backup, certain=step.footing.checked or gnu == HAS_GNU_PROGRAMS) + others


def _starts_with_a_bsd_ending(before: list[str], after: list[str]) -> bool:
    """Of the words around a bare -i. BSD's sed takes the backup's ending next, where GNU's may take a file: `.env`."""
    if not after or not re.fullmatch(r"|\.\w+", after[0]):
        return False
    # Only GNU's takes an option after an operand, and neither edits in place without a file.
    return not split(before, _SED_VALUED).operands and bool(split(after[1:], _SED_VALUED).operands)


def _perl(step: Invocation) -> list[Operation] | None:
    words = step.program.arguments
    switches, scripts = "", []
    backup = None
    while words and words[0].startswith("-"):
        found = _PERL_SWITCHES.fullmatch(words[0])
        letters, ending, gives_a_script = found.groups() if found else (words[0], None, None)
        switches += letters
        if ending is not None:
            backup = ending
        if gives_a_script:
            scripts += words[1:2]
            words = words[1:]
        words = words[1:]
    if backup is None or not scripts:
        return None
    editor = None
    if re.fullmatch("w?(0|0777)?w?pw?(0|0777)?", switches) and all(map(is_plain, scripts)):
        editor = perl_editor("\n".join(scripts), whole_file="0" in switches)
    return _altered(step, words, editor, backup)


def _altered(
    step: Invocation, files: list[str], editor: Editor | None, backup: str, *, certain: bool = True
) -> list[Operation]:
    if not re.fullmatch(r"[\w.~-]*", backup):
        return [Operation(Unnamed(Reach.ANY_FILE))]
    return [Operation(Alter(place(file, step.cwd), editor, backup), certain) for file in files if file]
