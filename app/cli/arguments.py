"""The command line's grammar. Only the chosen command's parser is built."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

Argument = Callable[[ArgumentParser], object]

_ABOUT = "Get your code back after Claude Code broke it. With no command, it opens the app."
_EPILOG = """examples:
  ckpt-tui                              the app; press ! and say what happened
  ckpt-tui log                          find the session, prompt and step
  ckpt-tui restore 1a2b3c4d 3           go back to before prompt 3
  ckpt-tui revert 1a2b3c4d 3.2          take back one step, such as a git reset
  ckpt-tui restore . 1 --merge          take out its work, and keep yours
  ckpt-tui log --deleted                list what `recover` can bring back
  ckpt-tui undo                         take back the last restore

SESSION is an id, the start of one, a name, or . for the current one.
CHECKPOINT is a prompt's number or uuid, last, or last~1. 3.2 is before step 2
  of prompt 3, and 3.end after it. The two may be one word: 1a2b3c4d:3.2.
MOMENT is SESSION:CHECKPOINT, point:NAME, git:REVISION, now, 14:05,
  2026-12-24T09:00, or so long ago: 90m, 2h, 3d.
Exit status: 0 done, 1 failed, 2 usage, 3 done with skipped files."""


def argument(*names: str, **settings: Any) -> Argument:
    return lambda parser: parser.add_argument(*names, **settings)


def flag(name: str, help: str) -> Argument:
    return argument(name, action="store_true", help=help)


def one_of(flags: dict[str, str], *, required: bool = False) -> Argument:
    def add(parser: ArgumentParser) -> None:
        group = parser.add_mutually_exclusive_group(required=required)
        for name, help in flags.items():
            group.add_argument(name, action="store_true", help=help)

    return add


class Command:
    """`handler` is a module of this package and a function in it."""

    def __init__(self, handler: str, about: str, example: str, *arguments: Argument) -> None:
        self.handler, self.about, self.example, self.arguments = handler, about, example, arguments


def _session(**settings: str) -> Argument:
    return argument(
        "session", metavar="SESSION", help="an id, the start of one, a name, or . for the current one", **settings
    )


def _checkpoint(**settings: str) -> Argument:
    return argument(
        "checkpoint",
        metavar="CHECKPOINT",
        help="before a prompt (3, last, last~1), before a step (3.2), or 3.end",
        **settings,
    )


def _moment(name: str) -> Argument:
    return argument(name, metavar="MOMENT", help=_MOMENTS)


def _count(typed: str) -> int:
    if not typed.isdecimal():
        raise ArgumentTypeError(f'"{typed}" is not a number of 0 or more')
    return int(typed)


_MOMENTS = "SESSION:CHECKPOINT, point:NAME, git:REVISION, now, a time such as 14:05, or a span such as 2h"
_AUTHORS = ("agent", "subagent", "command", "outside", "unknown")
SESSION, CHECKPOINT = _session(), _checkpoint()
YES = argument("-y", "--yes", action="store_true", help="do not ask first")
DRY_RUN = flag("--dry-run", "say what would happen, and write nothing")
FORCE = flag("--force", "include files that someone else changed, or may have; never writes through a link")
UNCERTAIN = flag("--uncertain", "include files whose earlier bytes could not be proven")
MERGE = flag("--merge", "take out only this session's changes, and keep everyone else's; a conflict is skipped")
ROOT = argument("--root", metavar="DIR", help="where the project is now, if it has moved; or a copy of it")
PATHS = argument("--path", metavar="P", action="append", default=[], help="only this file or folder; may be repeated")
HUNKS = argument(
    "--hunk", metavar="ID", action="append", default=[], help="only this hunk, as `diff` names it; may be repeated"
)
CONTEXT = argument(
    "--context", metavar="N", type=_count, default=3, help="lines around a change; 0 gives the smallest hunks"
)
RAW = flag("--raw", "the exact bytes, control characters included")
FILE = argument("file", metavar="FILE", help="a file of the project")
_RESTORE = Command(
    "restore.restore",
    "put the code, the conversation or both back as they were before a prompt",
    "restore 1a2b3c4d 3 --path src/cart.py",
    SESSION,
    CHECKPOINT,
    one_of({"--code": "the files (the default)", "--conversation": "a new session", "--both": "both, as one step"}),
    *(PATHS, HUNKS, DRY_RUN, MERGE, FORCE, UNCERTAIN, ROOT, YES),
)

COMMANDS = {
    "sessions": Command(
        "sessions.sessions",
        "list or search sessions",
        "sessions --all --search coupon",
        one_of({"--all": "of every project", "--worktrees": "of every worktree of this repository"}),
        flag("--branch", "only those on the current branch"),
        argument("--search", metavar="TEXT", help="words in titles, prompts, replies, paths, commands or code"),
        argument("--touched", metavar="FILE", help="only those that changed this file"),
        argument(
            "--agent", choices=["claude", "codex", "all"], default="claude", help="whose sessions (default: claude)"
        ),
    ),
    "checkpoints": Command(
        "checkpoints.checkpoints",
        "list a session's prompts",
        "checkpoints 1a2b3c4d --steps",
        *(SESSION, flag("--steps", "also each call that may write")),
    ),
    "diff": Command(
        "checkpoints.diff",
        "show what a restore would do",
        "diff 1a2b3c4d 3",
        *(SESSION, CHECKPOINT),
        one_of({"--did": "show what that prompt did instead", "--revert": "show what `revert` would do instead"}),
        *(PATHS, MERGE, FORCE, UNCERTAIN, CONTEXT, ROOT, RAW),
    ),
    "changes": Command(
        "checkpoints.changes", "list every file that a session changed", "changes 1a2b3c4d", SESSION, ROOT
    ),
    "restore": _RESTORE,
    "rewind": Command(_RESTORE.handler, "the same as restore", "rewind 1a2b3c4d 3 --both", *_RESTORE.arguments),
    "revert": Command(
        "restore.revert",
        "take back one prompt or step, and keep the later ones",
        "revert 1a2b3c4d 2",
        SESSION,
        argument("checkpoint", metavar="CHECKPOINT", help="a prompt (3, last, last~1) or a step (3.2)"),
        *(PATHS, HUNKS, DRY_RUN, FORCE, UNCERTAIN, ROOT, YES),
    ),
    "recover": Command(
        "project.recover",
        "bring back a file, a folder or a whole project as last known",
        "recover docs/plan.md",
        argument("path", metavar="PATH", help="it need not exist any more"),
        argument("--at", metavar="MOMENT", help=f"as it was then: {_MOMENTS}"),
        *(DRY_RUN, FORCE, UNCERTAIN, ROOT, YES),
    ),
    "log": Command(
        "log.log",
        "list what happened in this project, across sessions, newest first",
        "log src/cart.py",
        argument("path", metavar="PATH", nargs="?", help="only this file or folder"),
        flag("--deleted", "the files that are gone, and whether they can come back"),
        argument("--since", metavar="MOMENT", help=f"only from then on: {_MOMENTS}"),
        argument("--author", choices=_AUTHORS, help="only what this kind of author changed"),
        argument("--agent", choices=["claude", "codex", "all"], default="all", help="only this agent's sessions"),
        argument("--search", metavar="TEXT", help="words in prompts, titles, commands or paths"),
        argument("-n", "--limit", metavar="N", type=_count, help="only the newest N"),
        ROOT,
    ),
    "show": Command(
        "project.show",
        "print a file as it was at some moment",
        "show 14:05 src/cart.py",
        *(_moment("moment"), argument("path", metavar="PATH", help="a file; it need not exist any more"), RAW, ROOT),
    ),
    "blame": Command(
        "blame.blame",
        "say which session, prompt and step wrote each line of a file",
        "blame src/cart.py",
        argument("path", metavar="PATH", help="a text file"),
        ROOT,
    ),
    "review": Command(
        "review.review",
        "show what is uncommitted, with the prompt that wrote each hunk; keep, revert or comment on one",
        "review --since git:main",
        argument("--since", metavar="MOMENT", help=f"all that changed since then: {_MOMENTS}"),
        flag("--all", "also the hunks that you kept; with --note, the last note again"),
        argument("--keep", metavar="ID", action="append", default=[], help="hide this hunk until its lines change"),
        argument("--revert", metavar="ID", action="append", default=[], help="take this hunk back"),
        argument("--comment", metavar=("ID", "TEXT"), nargs=2, help="tell the model, with the session's next prompt"),
        flag("--note", "print what the model has yet to be told, to paste it yourself"),
        *(RAW, DRY_RUN, FORCE, UNCERTAIN, ROOT, YES),
    ),
    "compare": Command(
        "project.compare",
        "print what differs between two moments, as a patch for `git apply`",
        "compare 1a2b3c4d:3 now",
        *(_moment("old"), _moment("new"), PATHS, RAW, ROOT),
    ),
    "checkout": Command(
        "project.checkout",
        "lay the whole project out in a new folder, as it was at some moment",
        "checkout 1a2b3c4d:3 ../shop-then",
        *(_moment("moment"), argument("folder", metavar="NEW_FOLDER", help="new or empty"), DRY_RUN, ROOT, YES),
    ),
    "bisect": Command(
        "bisect.bisect",
        "find the first step at which a test fails, in a scratch copy",
        'bisect . --run "pytest -q" --good 09:00',
        SESSION,
        argument("--run", metavar="COMMAND", required=True, help="exits with 0 if good, 125 to skip, else 1 to 127"),
        argument("--good", metavar="WHEN", default="1", help="a checkpoint or moment at which it passed; by default 1"),
        argument("--bad", metavar="WHEN", default="last.end", help="one at which it fails; by default last.end"),
        argument("--timeout", metavar="SECONDS", type=_count, help="a longer run fails; 600 by default, 0 for none"),
        *(flag("--dry-run", "list the changes that it would search, and run nothing"), ROOT, YES),
    ),
    "commits": Command(
        "commits.commits",
        "turn a session into one commit a prompt, on a new branch",
        "commits . --branch replay",
        *(SESSION, argument("--branch", metavar="NAME", required=True, help="must not exist yet"), DRY_RUN, ROOT, YES),
    ),
    "undo": Command(
        "restore.undo",
        "take back a restore, or an undo",
        "undo",
        argument("id", metavar="ID", nargs="?", help="from `history`; the latest if left out"),
        *(PATHS, DRY_RUN, FORCE, ROOT, YES),
    ),
    "history": Command("restore.history", "list restores, newest first", "history"),
    "audit": Command(
        "restore.audit",
        "show what differs from the commit at a checkpoint, or from HEAD",
        "audit 1a2b3c4d 3 --put-back README.md",
        *(_session(nargs="?"), _checkpoint(nargs="?"), flag("--head", "compare with today's HEAD")),
        flag("--diff", "show each difference"),
        argument("--put-back", metavar="P", action="append", default=[], help="restore this path from git"),
        *(DRY_RUN, ROOT, YES),
    ),
    "versions": Command(
        "checkpoints.versions", "list one file's versions", "versions 1a2b3c4d src/cart.py", SESSION, FILE, ROOT
    ),
    "save": Command(
        "checkpoints.save",
        "save a file as it was before a prompt, or what is left of it, under another name",
        "save 1a2b3c4d 2 notes.txt notes-recovered.txt",
        *(SESSION, CHECKPOINT, FILE, argument("to", metavar="NEW_FILE", help="must not exist yet"), ROOT, YES),
    ),
    "summarize": Command(
        "conversation.summarize",
        "write a new session with one side of a prompt summarized; spends model usage",
        "summarize 1a2b3c4d 5 --up-to",
        *(SESSION, CHECKPOINT),
        one_of({"--from": "this prompt and all after it", "--up-to": "all before this prompt"}, required=True),
        argument("--instructions", metavar="TEXT", default="", help="what the summary should dwell on"),
        YES,
    ),
    "branch": Command(
        "conversation.branch",
        "copy a session into a new one",
        "branch 1a2b3c4d try-batches",
        *(SESSION, argument("name", metavar="NAME", nargs="?", default="", help="the new session's name"), YES),
    ),
    "rename": Command(
        "conversation.rename",
        "name a session, in Claude Code's picker too",
        'rename 1a2b3c4d "checkout work"',
        *(SESSION, argument("name", metavar="NAME", help="the new name"), YES),
    ),
    "resume": Command(
        "conversation.resume",
        "carry on in Claude Code, in the session's folder",
        "resume 1a2b3c4d",
        *(SESSION, flag("--print", "print the command instead of running it"), YES),
    ),
    "export": Command(
        "conversation.export",
        "write out a conversation",
        "export 1a2b3c4d --output checkout.md",
        SESSION,
        argument("--format", choices=("text", "markdown"), help="by default Markdown for a .md file, otherwise text"),
        argument("-o", "--output", metavar="NEW_FILE", help="instead of standard output; must not exist yet"),
        *(flag("--clipboard", "instead of standard output"), YES),
    ),
    "copy": Command(
        "conversation.copy",
        "copy one of Claude's replies, or a code block in it",
        "copy 1a2b3c4d 2 --block 1",
        *(SESSION, argument("latest", metavar="N", nargs="?", type=int, default=1, help="1 is the latest reply")),
        argument("--block", metavar="K", type=int, help="only its Kth code block"),
        flag("--print", "print it instead"),
    ),
    "hooks": Command(
        "hooks.hooks",
        "switch whole-folder snapshots on or off for this project",
        "hooks install",
        argument("action", choices=("install", "uninstall", "status")),
        *(flag("--everywhere", "for every folder"), DRY_RUN, YES),
    ),
    "point": Command(
        "point.point",
        "save a restore point of this project by hand, and go back to it",
        'point save "before the upgrade"',
        argument("action", choices=("save", "list", "diff", "restore", "delete")),
        argument("name", metavar="NAME", nargs="?", help="the point's name or id"),
        *(PATHS, DRY_RUN, FORCE, RAW, ROOT, YES),
    ),
    "pin": Command("storage.pin", "keep a session past Claude Code's cleanup", "pin 1a2b3c4d", SESSION, YES),
    "unpin": Command("storage.unpin", "drop our copy of a pinned session", "unpin 1a2b3c4d", SESSION, YES),
    "usage": Command("storage.usage", "show disk use by project and session", "usage"),
    "purge": Command(
        "storage.purge",
        "remove a session's or a project's data for good",
        "purge 1a2b3c4d --dry-run",
        *(_session(nargs="?"), argument("--project", metavar="DIR", help="every session begun in this folder")),
        *(DRY_RUN, YES),
    ),
    "collect": Command("storage.collect", "drop expired snapshots and journal entries now", "collect", YES),
    "check": Command("check.check", "verify everything stored, and say what any damage affects", "check"),
    "doctor": Command("doctor.doctor", "check the store, the client, hooks, git and disk use", "doctor"),
    "demo": Command(
        "launch.demo",
        "open the app on a throwaway project",
        "demo",
        argument("--keep", metavar="DIR", help="only build it, in this new folder, and say how to open it"),
    ),
    "completion": Command(
        "launch.completion",
        "print a shell's completion script",
        "completion bash > ~/.local/share/bash-completion/completions/ckpt-tui",
        argument("shell", choices=("bash", "zsh", "tcsh", "fish")),
    ),
}
_AT_A_CHECKPOINT = ("restore", "rewind", "revert", "diff", "audit", "save", "summarize")
# Not a point or a time: 14:05 must never mean prompt 5 of a session whose id starts with 14.
_SESSION_AND_CHECKPOINT = r"(?!point:|git:|\d\d?:|\d{4}-\d\d-)([^-].*):([\w.~-]+)"
# How --help lists them, the everyday ones first.
TASKS = {
    "get files back": "restore revert recover undo",
    "find out what happened": "review log blame bisect diff checkpoints changes sessions",
    "look at another moment": "show compare checkout versions save commits audit history",
    "be safe next time": "hooks point pin unpin",
    "work with conversations": "resume rewind branch summarize rename export copy",
    "look after ckpt-tui": "doctor check usage collect purge demo completion",
}


def fill(parser: ArgumentParser, command: Command) -> ArgumentParser:
    for add in (*command.arguments, flag("--json", "one JSON document on standard output")):
        add(parser)
    return parser


def app_parser() -> ArgumentParser:
    groups = (
        "\n".join([f"{task}:", *(f"  {name:<12} {COMMANDS[name].about}" for name in names.split())])
        for task, names in TASKS.items()
    )
    usage = "ckpt-tui [-c | SESSION] [--root DIR]\n       ckpt-tui COMMAND [--json] ..."
    parser = _parser("ckpt-tui", "\n\n".join([_ABOUT, *groups]), _EPILOG, usage)
    parser.add_argument("-c", "--continue", dest="latest", action="store_true", help="open the latest session")
    parser.add_argument("--version", action="store_true", help="print the version")
    ROOT(parser)
    return parser


class UsageError(Exception):
    def __init__(self, usage: str, message: str) -> None:
        super().__init__(message)
        self.usage = usage


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(self.format_usage().rstrip(), message)


def _parser(name: str, about: str, epilog: str, usage: str | None = None) -> ArgumentParser:
    # An abbreviation that works today would break scripts as soon as a similar flag is added.
    return _Parser(name, usage, about, epilog, formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False)


def likely_command(word: str) -> str:
    """What to tell someone whose word was no command."""
    from difflib import get_close_matches

    close = get_close_matches(word, COMMANDS, n=1)
    return f"Did you mean `ckpt-tui {close[0]}`?" if close else "`ckpt-tui --help` lists the commands."


def parse(argv: list[str]) -> tuple[str, Namespace]:
    """The command's name, empty for the app itself, and its options."""
    try:
        return _parse(argv)
    except UsageError:
        # `log` and `blame` print SESSION:CHECKPOINT as one word. A name may hold a colon too, so this comes second.
        joined = re.fullmatch(_SESSION_AND_CHECKPOINT, argv[1]) if argv[1:] else None
        if joined is None or argv[0] not in _AT_A_CHECKPOINT:
            raise
        return _parse([argv[0], *joined.groups(), *argv[2:]])


def _parse(argv: list[str]) -> tuple[str, Namespace]:
    argv = [*argv[1:2], "--help"] if argv[:1] == ["help"] else argv
    if not argv or argv[0] not in COMMANDS:
        parser = app_parser()
        _session(nargs="?")(parser)
        options, extra = parser.parse_known_args(argv)
        if extra and options.session:
            parser.error(f'"{options.session}" is not a command. {likely_command(options.session)}')
        return "", parser.parse_args(argv) if extra else options
    name, command = argv[0], COMMANDS[argv[0]]
    about = f"{command.about[0].upper()}{command.about[1:]}."
    parser = fill(_parser(f"ckpt-tui {name}", about, f"example:\n  ckpt-tui {command.example}"), command)
    options = parser.parse_intermixed_args(argv[1:]) if name != "sessions" else parser.parse_args(argv[1:])
    if name == "audit" and options.session and not options.checkpoint:
        parser.error("SESSION needs a CHECKPOINT")
    if name == "point" and options.action != "list" and not options.name:
        parser.error(f"{options.action} needs a NAME")
    if name == "purge" and bool(options.session) == bool(options.project):
        parser.error("give either SESSION or --project")
    if name == "review" and sum(map(bool, (options.keep, options.revert, options.comment, options.note))) > 1:
        parser.error("give only one of --keep, --revert, --comment and --note")
    return name, options
