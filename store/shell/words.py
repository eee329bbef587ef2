"""What the shell makes of a typed word.

A word stays a string. What the shell had yet to fill in is marked with Unicode's noncharacters,
so that a quoted `*` is never taken for a pattern.
"""

from __future__ import annotations

import posixpath
import re

from ckpt_tui.store.base.paths import has_drive
from ckpt_tui.store.shell.budget import PER_ITEM, Budget, Variables
from ckpt_tui.store.shell.kinds import UNKNOWN

STAR, ONE, SET, SET_END = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
HOME = "/\ufdd4"
_OPEN, _COMMA, _CLOSE = "\ufdd5", "\ufdd6", "\ufdd7"
MAX_WORDS = 1000
# A command that holds one of these itself can't be modelled.
RESERVED = re.compile("[\0\ufdd0-\ufdd7\ud800-\udfff]")
_MARK = str.maketrans("*?[]{,}", STAR + ONE + SET + SET_END + _OPEN + _COMMA + _CLOSE)
_UNMARK = str.maketrans(STAR + ONE + SET + SET_END, "*?[]")
_UNMARK_BRACES = str.maketrans(_OPEN + _COMMA + _CLOSE, "{,}")
_WILDCARD = re.compile(f"[{STAR}{ONE}]|{SET}[^/]+?{SET_END}")
_BRACES = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
# Zsh reads `$name[1]` and `$name:h` as one expansion.
_VARIABLE = r"\$(?P<name>[A-Za-z_]\w*+)(?!\[|:[a-zA-Z]|\\\n)|\$\{(?P<braced>[A-Za-z_]\w*)\}"
_EXPANSION = r"(?P<open>\$[({\[].*|`.*)|(?P<special>\$[\w@*#?$!=~^+-]+|\$\\\n)"
_UNQUOTED = re.compile(
    r"""\\(?P<escaped>.)|'(?P<single>[^']*)'|"(?P<double>(?:\\.|[^"\\])*)"|\$'(?P<ansi>(?:\\.|[^'\\])*)'"""
    rf"""|{_VARIABLE}|{_EXPANSION}|(?P<odd>['"()<>].*|\$".*)|(?P<bare>[^\\'"$`()<>]+|\$)""",
    re.DOTALL | re.ASCII,
)
_QUOTED = re.compile(rf"\\(?P<escaped>.)|{_VARIABLE}|{_EXPANSION}", re.DOTALL | re.ASCII)
# Most words need no work.
_AS_TYPED = re.compile(r"([\w./:=@%+-]+)|'([^']+)'")
_ANSI = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


def expand(typed: str, variables: Variables) -> list[str]:
    """The words that one typed word becomes."""
    as_typed = _AS_TYPED.fullmatch(typed)
    if as_typed:
        return [as_typed[1] or as_typed[2]]
    word = _marked(typed, variables)
    if not word and not re.search("['\"]", typed):
        return []
    return [_settled(choice) for choice in _choices(word, variables.budget)]


def value_of(typed: str, variables: Variables) -> str:
    """As in an assignment or a here-string, where patterns and braces mean nothing."""
    return _marked(typed, variables).translate(_UNMARK).translate(_UNMARK_BRACES)


def interpolate(text: str, variables: Variables, escapable: str = "$`\\") -> str:
    """As between double quotes, or in a heredoc that is not quoted."""

    def fill(found: re.Match[str]) -> str:
        if found["escaped"] == "\n":
            return ""
        if found["escaped"]:
            return found["escaped"] if found["escaped"] in escapable else found[0]
        return variables.get(found["name"] or found["braced"] or "", UNKNOWN)

    return _QUOTED.sub(fill, text)


def _marked(typed: str, variables: Variables) -> str:
    parts = []
    if typed == "~" or typed.startswith("~/"):
        parts.append(variables.get("HOME", UNKNOWN))
        typed = typed[1:]
    elif typed.startswith("~"):
        return UNKNOWN
    for found in _UNQUOTED.finditer(typed):
        kind = found.lastgroup or ""
        text = found[kind]
        if kind == "bare":
            parts.append(UNKNOWN if re.search(r"[=:]~|[ \t\n]", text) else text.translate(_MARK))
        elif kind == "single":
            parts.append(text)
        elif kind == "escaped":
            parts.append("" if text == "\n" else text)
        elif kind == "double":
            parts.append(interpolate(text, variables, '$`\\"'))
        elif kind == "ansi":
            parts.append(re.sub(r"(?s)\\(.)", lambda escape: _ANSI.get(escape[1], UNKNOWN), text))
        elif kind == "name" and typed.startswith(("{", ",", "}"), found.end()):
            parts.append(UNKNOWN)  # Bash expands braces first, which makes the name longer.
        elif kind in ("name", "braced"):
            value = variables.get(text, UNKNOWN)
            # Bash splits and matches a value that is not quoted, and zsh does not.
            parts.append(UNKNOWN if re.search(r"[\s*?\[]", value) else value)
        else:
            parts.append(UNKNOWN)
    return "".join(parts)


def _choices(word: str, budget: Budget) -> list[str]:
    if _OPEN not in word:
        return [word]
    done: list[str] = []
    waiting = [word]
    while waiting:
        word = waiting.pop()
        found = _BRACES.search(word)
        if found is None:
            done.append(word.translate(_UNMARK_BRACES))
            continue
        before, after = word[: found.start()], word[found.end() :]
        is_nested = before.count(_OPEN) > before.count(_CLOSE)
        if is_nested or len(done) + len(waiting) > MAX_WORDS:
            return [UNKNOWN]
        choices = _between_braces(found[1])
        budget.spend(len(choices) * (len(before) + len(after) + PER_ITEM))
        waiting += [before + choice + after for choice in reversed(choices)]
    return done


def _between_braces(text: str) -> list[str]:
    if _COMMA in text:
        return text.split(_COMMA)
    numbers = re.fullmatch(r"(0|[1-9][0-9]{0,2})\.\.([1-9][0-9]{0,2})", text)
    if numbers and int(numbers[1]) <= int(numbers[2]):
        return [str(number) for number in range(int(numbers[1]), int(numbers[2]) + 1)]
    return [UNKNOWN] if ".." in text else ["{" + text + "}"]


def _settled(word: str) -> str:
    word = word.replace(_COMMA, ",").replace(_CLOSE, "}")
    # Only zsh descends for `**`, and only some locales agree on classes.
    word = re.sub(f"{STAR}{STAR}+|{SET}{SET}:.*", UNKNOWN, word)
    return word if is_pattern(word) else word.translate(_UNMARK)


def is_pattern(word: str) -> bool:
    return _WILDCARD.search(word) is not None


def with_plain_brackets(word: str) -> str:
    return word.replace(SET, "[").replace(SET_END, "]")


def is_plain(word: str) -> bool:
    """Whether the program got exactly this text."""
    return RESERVED.search(word) is None


def is_device(word: str) -> bool:
    return word.startswith("/dev/") and not word.startswith("/dev/shm/")


def spelled(word: str) -> str:
    """As a pattern for people and for `fnmatch`."""
    return word.translate(_UNMARK).replace(UNKNOWN, "*")


def blurred(word: str) -> str:
    """Some one of the names that a pattern matches."""
    return _WILDCARD.sub(UNKNOWN, word)


def matcher(name: str) -> re.Pattern[str]:
    """For one name of a pattern's path. As in the shell, only a dot matches a leading dot."""
    parts = [] if name.startswith(".") else [r"(?!\.)"]
    for piece in re.split(f"({_WILDCARD.pattern})", name):
        if piece in (STAR, ONE):
            parts.append(".*" if piece == STAR else ".")
        elif _WILDCARD.fullmatch(piece):
            parts.append(_set(piece[1:-1].translate(_UNMARK)))
        else:
            parts.append(re.escape(piece.translate(_UNMARK)))
    return re.compile("".join(parts), re.DOTALL)


def _set(members: str) -> str:
    negated = members[0] in "!^" and len(members) > 1
    ranges = re.findall(r"(?s)(.)(?:-(.))?", members[1:] if negated else members)
    inner = "".join(f"{re.escape(low)}-{re.escape(high or low)}" for low, high in ranges if low <= (high or low))
    return f"[^{inner}/]" if negated else f"[{inner}/]"


def place(word: str, cwd: str) -> str:
    """The path from where the command began. A word that starts with something unknown may be absolute."""
    return word if word.startswith(UNKNOWN) or has_drive(word) else posixpath.join(cwd, word)
