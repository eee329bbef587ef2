"""Small phrases that the screens, the command line and the logs share."""

from __future__ import annotations

import time

_CONTROLS = {code: chr(0x2400 + code) for code in range(0x20) if code not in (0x09, 0x0A)} | {0x7F: "␡"}
_DIRECTION_AND_BREAKS = [*range(0x80, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A), 0xFEFF]
_VISIBLE = (
    _CONTROLS
    | {code: f"<{code:04X}>" for code in _DIRECTION_AND_BREAKS}
    | dict.fromkeys(range(0xD800, 0xE000), "\ufffd")
)


def visible(text: str) -> str:
    """Outside text, made safe for a terminal: controls are shown, not obeyed. Tabs and newlines stay."""
    return text if text.isprintable() else text.translate(_VISIBLE)


def one_line(text: str, limit: int = 200) -> str:
    """Spaces within a line stay, because in a command they can matter."""
    line = " ".join(filter(None, map(str.strip, text[: limit * 4].splitlines()))).replace("\t", " ")
    return line if len(line) <= limit else line[: limit - 1] + "…"


def short_id(uuid: str) -> str:
    """A version 7 uuid, as Codex has them, begins with the time: its first eight digits last a minute."""
    return uuid[:13] if uuid[14:15] == "7" else uuid[:8]


def quoted(command: str) -> str:
    first_line, more, _ = command.strip().partition("\n")
    return f"`{first_line[:60]}{'…' if more or len(first_line) > 60 else ''}`"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def days(number: float) -> str:
    return "1 day" if number == 1 else f"{number:g} days"


def some(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def age(moment: float) -> str:
    seconds = time.time() - moment
    for unit, length in (("y", 365 * 86400), ("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f}{unit}"
    return "now"


def ago(moment: float) -> str:
    return "just now" if (span := age(moment)) == "now" else f"{span} ago"


def size(number: float) -> str:
    for unit, length in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if number >= length:
            return f"{number / length:.1f} {unit}"
    return f"{number:.0f} B"


def timestamp(moment: float) -> str:
    """UTC to the millisecond, as the client writes it."""
    seconds, milliseconds = divmod(round(moment * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{milliseconds:03}Z"


def local_time(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def without_colours(output: str) -> str:
    import re

    return re.sub(r"\x1b\[[0-9;]*[mK]", "", output)
