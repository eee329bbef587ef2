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


ACTIONS = {
    "help": Action("question_mark", "Keys", "List the keys"),
    "help_me": Action("exclamation_mark", "Help me", "Say what happened, and go to what mends it"),
    "palette": Action("slash,ctrl+p", "Commands", "Open the command palette"),
    "back": Action("escape", "Back", "Go back"),
    "quit": Action("q", "Quit", "Quit"),
    "rewind": Action("enter", "Rewind", "Choose what to restore or summarize"),
    "read": Action("space", "Read", "Read the conversation"),
    "tick": Action("space", "Tick", "Tick or untick this file, or in the diff this hunk"),
    "tick_all": Action("a", "All/none", "Untick all files, or tick all that are safe"),
    "pane": Action("tab", "Pane", "Move to the next pane"),
    "view": Action("v", "Split", "Show the diff side by side, or unified"),
    "did": Action("d", "What it did", "Show what this prompt did, or what a restore would do"),
    "steps": Action("right", "Steps", "Unfold this prompt into its steps"),
    "fold_steps": Action("left", "Fold", "Fold this prompt's steps away"),
    "merge": Action("M", "Keep mine", "Take out only this session's changes, and keep everyone else's; or stop that"),
    "warnings": Action("w", "Warnings", "Show all that a restore will not reach"),
    "revert": Action("x", "Revert", "Take back only this prompt or step; keep later ones"),
    "versions": Action("f", "Versions", "Show this file's versions through the session"),
    "save": Action("s", "Save as", "Save this version or partial text elsewhere"),
    "changes": Action("c", "Changes", "List every file that the session changed"),
    "audit": Action("A", "Audit", "Show what differs from git"),
    "project": Action("ctrl+t", "Timeline", "Show the project's timeline, across all sessions"),
    "deleted": Action("D", "Deleted", "List the files that are gone"),
    "recover": Action("R", "Recover all", "Bring back what is gone, as last known: /recover PATH"),
    "bring_back": Action("enter", "Recover", "Bring this file back, as last known"),
    "go_back": Action("enter", "Rewind", "Go back to before this"),
    "file_log": Action("f", "Versions", "Show every version of a file, across sessions: /file-log PATH"),
    "blame": Action("B", "Blame", "Show who wrote each line of a file: /blame PATH"),
    "why": Action("enter", "Why", "Read the conversation where this line was written"),
    "next_author": Action("tab", "Next change", "Go to the next lines that have been changed"),
    "compare": Action("C", "Compare", "Compare this moment with now, or with another"),
    "checkout": Action("O", "Check out", "Lay the project out in a new folder, as of this moment"),
    "bisect": Action("T", "Find the break", "Find the step that broke a test: /bisect COMMAND"),
    "bisect_revert": Action("enter", "Revert", "Take back only the step that broke the test; keep later ones"),
    "stop": Action("escape", "Stop", "Stop the search"),
    "commits": Action("K", "Commits", "Make a branch with one commit a prompt: /commits BRANCH"),
    "filter": Action("slash,F", "Filter", "Show only the rows with some words, a file, a folder or an author"),
    "root": Action("m", "Moved", "Give the project's new place"),
    "restore": Action("enter", "Restore", "Restore the ticked files"),
    "restore_all": Action("R", "Restore all", "Restore every file that is safe to restore"),
    "keep_all": Action("escape", "Keep all", "Leave every file as it is"),
    "put_back": Action("p", "Put back", "Put this file back from git"),
    "put_back_all": Action("P", "Put back all", "Put all of them back from git"),
    "baseline": Action("t", "Today's HEAD", "Compare with today's HEAD, or the checkpoint's"),
    "undo": Action("u", "Undo", "Take back the last restore"),
    "history": Action("h", "History", "List restores, and undo any of them"),
    "debug": Action("L", "Skip log", "Open the session's debug log, where skips are kept"),
    "resume": Action("r", "Resume", "Carry on in Claude Code, or Codex"),
    "copy_command": Action("y", "Copy command", "Copy the command that resumes this session"),
    "copy_prompt": Action("Y", "Copy prompt", "Copy the prompt, to edit and resend"),
    "rename": Action("ctrl+r", "Rename", "Name the session: /rename NAME"),
    "branch": Action("b", "Branch", "Copy the session into a new one: /branch NAME"),
    "export": Action("e", "Export", "Write the conversation to a file or the clipboard: /export FILE"),
    "copy": Action("", "Copy", "Copy the Nth-latest reply, or a code block in it: /copy N"),
    "pin": Action("ctrl+k", "Pin", "Keep the session past Claude Code's cleanup, or not"),
    "purge": Action("", "Purge", "Remove the session's data for good"),
    "hooks": Action("H", "Snapshots", "Switch whole-folder snapshots on or off"),
    "points": Action("", "Points", "Save a restore point by hand, or go back to one"),
    "usage": Action("", "Disk", "Show disk use by project and session"),
    "theme": Action("", "Theme", "Choose the colours"),
    "search": Action("slash", "Search", "Search"),
    "next_match": Action("n", "Next", "Go to the next match"),
    "previous_match": Action("N", "Previous", "Go to the previous match"),
    "next_hunk": Action("right_square_bracket", "Next hunk", "Go into the diff, and then to the next hunk"),
    "previous_hunk": Action("left_square_bracket", "Previous hunk", "Go to the previous hunk"),
    "full_screen": Action("plus", "Zoom", "Give the diff the whole screen, or take that back"),
    "wrap": Action("W", "Wrap", "Wrap the diff's long lines, or not"),
    "find": Action("ctrl+f", "Search", "Search the diff: /find WORDS"),
    "less_context": Action("left_curly_bracket", "Less", "Show fewer lines around each change, which splits hunks"),
    "more_context": Action("right_curly_bracket", "More", "Show more lines around each change"),
    "edit": Action("E", "Edit", "Open the file in your editor, at this line"),
    "filter_files": Action("F", "Filter", "List only the files that match: /filter-files WORDS"),
    "unfold": Action("enter,space", "Unfold", "Open or close this tool call or subagent"),
    "go_to_moment": Action("t", "Rewind to here", "See what going back to this moment would change"),
    "copy_passage": Action("c", "Copy", "Copy this message, or a code block in it"),
    "open": Action("enter", "Open", "Open the selected row"),
    "new_point": Action("n", "New point", "Save a restore point now"),
    "delete_point": Action("x", "Delete", "Delete this restore point"),
    "all_projects": Action("ctrl+a", "All projects", "Show every project's sessions"),
    "all_worktrees": Action("ctrl+w", "Worktrees", "Show every worktree's sessions"),
    "this_branch": Action("ctrl+b", "Branch", "Show only the sessions on this git branch"),
    "agent": Action("ctrl+g", "Agent", "Show only Claude Code's sessions, only Codex's, or both"),
    "expand": Action("right", "Forks", "Open a group of forks"),
    "collapse": Action("left", "Close", "Close a group of forks"),
    # Letters type into the picker's search, so there these have other keys.
    "picker_resume": Action("ctrl+o", "Resume", "Carry on in Claude Code, or Codex"),
    "picker_copy_command": Action("ctrl+y", "Copy command", "Copy the command that resumes this session"),
    "picker_undo": Action("ctrl+z", "Undo", "Take back the last restore"),
    "picker_palette": Action("ctrl+p", "Commands", "Open the command palette"),
}
MOVEMENT = ("down", "up", "page_down", "page_up", "first", "last", "left", "right")


def action_of(name: str) -> str:
    """With a screen's name before it, an action has another key on that screen."""
    return name.removeprefix("picker_").removeprefix("bisect_")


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
