"""Every action by name, with its keys. The bindings, the help, the palette and `[keys]` in config.toml all use it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ckpt_tui.store.base.errors import Problem

if TYPE_CHECKING:
    from textual.binding import Binding


class Action(NamedTuple):
    """`label` is for the key bar. An action with no keys is reached through the palette."""

    keys: str
    label: str
    about: str


TASKS = {
    "Go back": {
        "help_me": Action("exclamation_mark", "Help me", "Say what happened, and go to what mends it"),
        "rewind": Action("enter", "Restore", "Restore the files as they were then"),
        "revert": Action("x", "Revert", "Take back this hunk, file, step or prompt"),
        "apply": Action("X", "Apply", "Take the + side of this hunk or file"),
        "tick": Action("space", "Tick", "Tick a file or hunk, or two moments to compare"),
        "tick_all": Action("a", "Group", "Tick or untick this group of files"),
        "merge": Action("M", "Keep mine", "Take out only this session's changes, or stop that"),
        "recover": Action("R", "Recover all", "Bring back what is gone, as last known: /recover PATH"),
        "put_back_all": Action("P", "Revert all", "Put all of them back from git"),
        "save": Action("s", "Save", "Save this text elsewhere, or save a restore point"),
        "warnings": Action("w", "Warnings", "Show all that a restore will not reach"),
        "debug": Action("L", "Skip log", "Open the session's debug log, where skips are kept"),
        "undo": Action("u", "Undo", "Undo a restore; again for the one before"),
        "picker_undo": Action("ctrl+z", "Undo", "Undo a restore; again for the one before"),
        "redo": Action("U", "Redo", "Take back the last undo"),
        "history": Action("h", "History", "List restores, and undo any of them"),
    },
    "Review": {
        "review": Action("ctrl+d", "Review", "Look over all that is uncommitted: /review MOMENT"),
        "comment": Action("c", "Comment", "Tell the model something about this hunk"),
        "since": Action("S", "Since", "Choose what to compare with: /since MOMENT"),
        "kept": Action("full_stop", "Kept", "Show the hunks that you kept, or hide them"),
        "note": Action("Y", "Copy note", "Copy what the model has yet to be told"),
        "audit": Action("A", "Audit", "Show what differs from git since this prompt"),
    },
    "Find out what happened": {
        "project": Action("ctrl+t", "Timeline", "Show the project's timeline, across all sessions"),
        "read": Action("o", "Read", "Read the conversation here"),
        "picker_read": Action("ctrl+l", "Read", "Read the conversation"),
        "did": Action("d", "What it did", "Show what this prompt did, or what a restore would do"),
        "changes": Action("", "Changes", "Show all that changed since the session began"),
        "deleted": Action("D", "Deleted", "List the files that are gone"),
        "file_log": Action("f", "Versions", "Show every version of a file: /file-log PATH"),
        "blame": Action("B", "Blame", "Show who wrote each line of a file: /blame PATH"),
        "bisect": Action("T", "Bisect", "Find the step that broke a test: /bisect COMMAND"),
        "compare": Action("C", "Compare", "Compare this moment with now"),
        "go_to_moment": Action("t", "Go there", "See what going back to this moment would change"),
        "checkout": Action("O", "Check out", "Lay the project out in a new folder, as of this moment"),
        "commits": Action("K", "Commits", "Make a branch with one commit a prompt: /commits BRANCH"),
    },
    "Read a diff": {
        "next_hunk": Action("right_square_bracket", "Next", "Go to the next change"),
        "previous_hunk": Action("left_square_bracket", "Previous", "Go to the previous change"),
        "less_context": Action("left_curly_bracket", "Less", "Show fewer lines around a change, which splits hunks"),
        "more_context": Action("right_curly_bracket", "More", "Show more lines around a change"),
        "view": Action("v", "Split", "Show the diff side by side, or unified"),
        "wrap": Action("W", "Wrap", "Wrap long lines, or not"),
        "full_screen": Action("plus", "Zoom", "Give the diff the whole screen, or not"),
        "edit": Action("E", "Edit", "Open the file in your editor, at this line"),
    },
    "Sessions": {
        "resume": Action("r", "Resume", "Carry on in Claude Code, or Codex"),
        "picker_resume": Action("ctrl+o", "Resume", "Carry on in Claude Code, or Codex"),
        "copy_command": Action("ctrl+y", "Copy command", "Copy the command that resumes this session"),
        "copy_text": Action("y", "Copy", "Copy this prompt or message"),
        "copy": Action("", "Copy", "Copy the Nth-latest reply, or a code block in it: /copy N"),
        "rename": Action("ctrl+r", "Rename", "Name the session: /rename NAME"),
        "branch": Action("b", "Branch", "Copy the session into a new one: /branch NAME"),
        "export": Action("e", "Export", "Write the conversation to a file or the clipboard: /export FILE"),
        "all_projects": Action("ctrl+a", "All projects", "Show every project's sessions"),
        "all_worktrees": Action("ctrl+w", "Worktrees", "Show every worktree's sessions"),
        "this_branch": Action("ctrl+b", "This branch", "Show only the sessions on this git branch"),
        "agent": Action("ctrl+g", "Agent", "Show only Claude Code's sessions, only Codex's, or both"),
        "root": Action("m", "Moved", "Give the project's new place"),
    },
    "Be safe next time": {
        "hooks": Action("H", "Snapshots", "Switch whole-folder snapshots on or off"),
        "points": Action("", "Points", "Save a restore point by hand, or go back to one"),
        "delete_point": Action("delete", "Delete", "Delete this restore point"),
        "pin": Action("ctrl+k", "Pin", "Keep the session past Claude Code's cleanup, or not"),
        "purge": Action("", "Purge", "Remove the session's data for good"),
        "usage": Action("", "Disk", "Show disk use by project and session"),
    },
    "Get around": {
        "open": Action("enter", "Open", "Open this row"),
        "unfold": Action("right", "Unfold", "Unfold a prompt's steps, or a group of forks"),
        "fold": Action("left", "Fold", "Fold them away"),
        "pane": Action("tab", "Pane", "Move to the next pane"),
        "search": Action("ctrl+f", "Search", "Search this pane: /search WORDS"),
        "next_match": Action("n", "Next match", "Go to the next match"),
        "previous_match": Action("N", "Previous match", "Go to the previous match"),
        "palette": Action("slash,ctrl+p", "Commands", "Open the command palette"),
        "theme": Action("", "Theme", "Choose the colours"),
        "help": Action("question_mark", "Keys", "List the keys"),
        "back": Action("escape", "Back", "Go back"),
        "quit": Action("q", "Quit", "Quit"),
        "picker_quit": Action("ctrl+q", "Quit", "Quit"),
    },
}
ACTIONS = {name: action for actions in TASKS.values() for name, action in actions.items()}
MOVEMENT = ("down", "up", "page_down", "page_up", "first", "last", "left", "right")
# By action, the names that released settings may have for what it does.
_EARLIER_NAMES = {
    "rewind": "restore restore_all go_back bring_back",
    "revert": "put_back bisect_revert",
    "unfold": "steps expand",
    "fold": "fold_steps collapse",
    "search": "find filter filter_files",
    "back": "keep_all stop",
    "open": "why",
    "next_hunk": "next_author",
    "file_log": "versions",
    "since": "baseline",
    "save": "new_point",
    "review": "changes",
    "copy_text": "copy_prompt copy_passage",
    "copy_command": "picker_copy_command",
    "palette": "picker_palette",
}
_SUCCESSORS = {old: name for name, earlier in _EARLIER_NAMES.items() for old in earlier.split()}


def action_of(name: str) -> str:
    """Letters type into the picker's search, so there some actions have other keys."""
    return name.removeprefix("picker_")


def outdated_keys(chosen: Mapping[str, str]) -> list[str]:
    """What to say of each setting for an action that is gone."""
    return [f"keys.{name} is gone; use keys.{_SUCCESSORS[name]}" for name in chosen if name in _SUCCESSORS]


def bind(shown: str, hidden: str = "") -> list[Binding]:
    """Takes names, separated by spaces. The key bar offers the shown ones in this order."""
    from textual.binding import Binding

    return [
        # The palette must be open before the next key arrives, or a quick `/debug` would run d, e, b, u and g.
        Binding(keys, action_of(name), label, name in shown.split(), priority=name == "palette", id=name)
        for name in (*shown.split(), *hidden.split())
        for keys, label, _ in [ACTIONS[name]]
    ]


def checked_keymap(chosen: Mapping[str, str], path: Path) -> dict[str, str]:
    if not chosen:
        return {}
    from textual.keys import Keys, key_to_character

    named = {key.value for key in Keys}
    keymap = {}
    for name, keys in chosen.items():
        if name in _SUCCESSORS:
            continue
        if not (name in MOVEMENT or (name in ACTIONS and ACTIONS[name].keys)):
            raise Problem(f"{path}: keys.{name} is not an action that has a key.", "`?` in the app shows their names.")
        listed = [key if len(key) == 1 else key.lower() for key in map(str.strip, keys.split(","))]
        for key in listed:
            bare = re.sub(r"^((ctrl|alt|shift|super)\+)+", "", key)
            if not (len(bare) == 1 or bare in named or (bare and key_to_character(bare))):
                raise Problem(f'{path}: keys.{name} has "{key}", which is not a key.', 'Try "z", "f5" or "ctrl+t".')
        keymap[name] = ",".join(listed)
    return keymap


def complete_keymap(chosen: Mapping[str, str]) -> dict[str, str]:
    """Textual moves a remapped action to the end, and unbinds any that shared its key, unless all are remapped."""
    return {name: action.keys for name, action in ACTIONS.items() if action.keys} | dict(chosen)


def clashes(chosen: Mapping[str, str], names: list[str]) -> list[str]:
    """Keys that the user's choices give to two actions of one screen."""
    if not chosen:
        return []
    from textual.keys import key_to_character

    from ckpt_tui.widgets.lines import MOVEMENT_KEYS

    defaults = {binding.id or "": binding.key for binding in MOVEMENT_KEYS} | {n: ACTIONS[n].keys for n in names}

    def keys(name: str, choices: Mapping[str, str]) -> set[str]:
        return {key_to_character(key) or key for key in choices.get(name, defaults[name]).split(",")}

    return [
        f"keys.{name} has the key of {other}"
        for name in chosen.keys() & defaults.keys()
        for other in defaults
        if other != name and (keys(name, chosen) & keys(other, chosen)) - (keys(name, {}) & keys(other, {}))
    ]
