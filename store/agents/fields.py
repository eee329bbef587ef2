"""Reading the fields of a JSON record. One of the wrong type reads as missing."""

from __future__ import annotations

from datetime import datetime
from typing import Any

Json = dict[str, Any]


def as_text(value: object) -> str:
    return value if type(value) is str else ""


def as_dict(value: object) -> Json:
    return value if type(value) is dict else {}


def as_list(value: object) -> list[Any]:
    return value if type(value) is list else []


def as_time(value: object) -> float:
    try:
        return max(0.0, datetime.fromisoformat(as_text(value)).timestamp())
    except (ValueError, OverflowError, OSError):
        return 0.0
