"""What is plain about a command. The hook asks this first, to do without the parser. Any doubt means no."""

from __future__ import annotations

import re

_LONGEST = 10_000
# Compiled when it is first used, since most events have no command.
_TOKEN = r"""(?x) [ \t]+ | \\\n | (?:[12&]?>>?[ ]?/dev/null | [12]?>&[12])(?=[\s;|&]|$)
    | (?P<joint> && | \|\|? | [;\n] )
    | (?P<word> (?: [\w./:=@%+,~*?^!\[\]-] | \\[^\n] | '[^']*' | \$(?=\w)
        | "(?: [^"\\`$] | \\. | \$(?![({\[]) )*+" )++ )
    """
_QUOTED = r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)"""
_KEYWORDS = ("if", "then", "elif", "else", "do", "!")
# Stands between arguments, which may have blanks in them. The patterns below are written with a blank for it.
_BETWEEN = "\0"
# Neither the GNU nor the BSD manual gives these a way to write a file or to start a program.
_PROGRAMS = frozenset(
    """[ basename cat cd cksum cmp column comm cut date df diff dirname done du echo false fi fold free head hexdump id
    join jq ls md5 md5sum nl nproc od paste pgrep printenv ps pwd readlink realpath rev seq sha1sum sha256sum shasum
    sleep stat strings tac tail test tr true type uname uptime wc whereis which whoami zcat""".split()  # noqa: SIM905
)
# Claude Code's shell may run ugrep for grep, and bfs for find.
_GREPS = ("grep", "egrep", "fgrep", "zgrep")
# With what must not be among their arguments.
_UNLESS = {
    **dict.fromkeys(_GREPS, r" --(?:save-c|filter|pager|view|query|config|-)| -\w*Q"),
    "find": r" -(?:exec|ok|delete|rm|fprint|fls)",
    "fd": r" -\w*[xX]| --exec",
    "rg": r" --(?:pre|hostname-bin)",
    "sort": r" -\w*o| --(?:o|co)",
    "tree": r" -\w*[oR]",
    "file": r" -\w*C| --co",
    "lsof": r" -\w*D",
    "printf": r"^ -v",
    "uniq": r" [^-]| --?(?: |$)",
    "awk": r"[>|@]|system| -[^Fv]",
}
_SED_ADDRESS = r"(?:\+?\d+|\$|/(?:[^/\\\[ \n]|\\[^ \n]|\[\^?[^/\[\] \n]+\])*/)"
_OPERANDS = r"(?: [^- ][^ ]*)*"
# With all that their arguments may be.
_ONLY = {
    "for": r" \w+ in(?: [^ ]*)*",
    "sed": rf" -n (?:{_SED_ADDRESS}(?:,{_SED_ADDRESS})?p;?)+{_OPERANDS}",
    "curl": r"(?: -[sSfLkiIv]+| --(?:silent|fail|location|head)| (?:-[Hm]|--header|--max-time) [^ ]+| [^- ][^ ]*)+",
    "gh": r" (?:pr|issue|run|repo) (?:view|list|diff|checks|status)(?: [^ ]*)*",
    "git": r"(?: --no-pager| -C [^ ]+)* (?:"
    r"(?:status|log|diff|show|blame|grep|ls-files|ls-tree|rev-parse|rev-list|describe|shortlog|cat-file|merge-base"
    r"|stash list|worktree list)(?: (?!--(?:ou|op|ext|textc|filters)|-\w*O)[^ ]*)*"
    r"|(?:branch|remote|tag|reflog)(?: -[arvl]+| --(?:all|list|show-current))*)",
    **dict.fromkeys(("pip", "pip3"), rf" (?:list|show|freeze|check){_OPERANDS}"),
    "npm": rf" (?:ls|list|view|root|prefix)(?: -g| --depth=\d+)*{_OPERANDS}",
    "go": " version",
    **dict.fromkeys(("docker", "podman"), r" (?:ps|images|logs|inspect|info|version|top|port)(?: [^ ]*)*"),
}
# A script of someone's own may pay no heed to `--version`.
_KNOW_THEIR_VERSION = frozenset(
    "python python3 node npm pip pip3 git cargo rustc ruby java gcc clang make docker uv".split()  # noqa: SIM905
)
# Tests, builds and scripts. They may write anywhere, but their arguments do not tell what.
_NAMES_NOTHING = (
    r"(?:(?:uv|poetry) run |npx )?(?:pytest|mypy|tsc|jest|vitest|make|mkdir|sleep|cargo (?:test|build|check|run)"
    r"|go (?:test|build|vet|run)|(?:npm|pnpm|yarn) (?:test|install|ci|run)|git (?:add|commit|push|pull|switch)"
    r"|git checkout(?!.* (?:--|\.|-f|--force)(?: |$))"
    r"|python3? -m (?:pytest|unittest)|(?:python3?|node|bash|sh) [\w./]+\.(?:py|js|sh))(?: .*)?"
)
_DATA_TASKS = frozenset({"db", "database", "migrate", "alembic", "seed", "reset", "flush", "drop", "wipe"})


def only_reads(command: str) -> bool:
    calls = _calls(command)
    return calls is not None and all(map(_reads, calls))


def names_nothing(command: str) -> bool:
    """Whether it names no path for removal or overwriting."""
    calls = _calls(command)
    return calls is not None and all(_reads(words) or _is_a_plain_task(words) for words in calls)


def path_like(command: str) -> set[str]:
    """Its words that could lead out of a folder. A quoted text counts whole too, since a path may have spaces."""
    text = command[:_LONGEST].replace("\0", " ")
    words = re.findall(r"""[^\s"'`;&|()<>=]+""", text) + re.findall(r"""(?=["']([^"'\n]+)["'])""", text)
    return {word for word in words if "/" in word or "\\" in word or word == ".."}


def is_a_data_task(words: list[str]) -> bool:
    """By its name, as with `npm run db:reset` or `python manage.py flush`."""
    stems = (word.rpartition(".")[0] or word for word in words[:4] if " " not in word and "(" not in word)
    return not _DATA_TASKS.isdisjoint(re.findall("[a-z]+", " ".join(stems)))


def _is_a_plain_task(words: list[str]) -> bool:
    return re.fullmatch(_NAMES_NOTHING, " ".join(words)) is not None and not is_a_data_task(words)


def _calls(command: str) -> list[list[str]] | None:
    """The words of each, as typed. None if it has a redirect to a file, a substitution or other syntax."""
    if len(command) > _LONGEST or _BETWEEN in command:
        return None
    calls: list[list[str]] = [[]]
    tokens, position = re.compile(_TOKEN), 0
    while position < len(command):
        token = tokens.match(command, position)
        if token is None:
            return None
        if token["joint"]:
            calls.append([])
        elif token["word"] and (calls[-1] or token["word"] not in _KEYWORDS):
            calls[-1].append(token["word"])
        position = token.end()
    return [words for words in calls if words]


def _reads(words: list[str]) -> bool:
    name, *arguments = words
    if name in _PROGRAMS or (name in _KNOW_THEIR_VERSION and arguments == ["--version"]):
        return True
    if name == "xargs":
        inner = [word for word in arguments if word not in ("-0", "-r")]
        return bool(inner) and inner[0] in (*_PROGRAMS, *_GREPS) and _reads(inner)
    if name != "for" and any("$" in re.sub("'[^']*'", "", word) for word in arguments):
        return False  # a variable could hold any option
    text = "".join(_BETWEEN + _unquoted(word) for word in arguments)
    if name in _UNLESS:
        return re.search(_UNLESS[name].replace(" ", _BETWEEN), text) is None
    return name in _ONLY and re.fullmatch(_ONLY[name].replace(" ", _BETWEEN), text) is not None


def _unquoted(word: str) -> str:
    return re.sub(_QUOTED, lambda found: "".join(found.groups("")), word)
