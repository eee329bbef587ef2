"""A manifest on disk: one JSON object. From version 3 on, it has a checksum of its other fields."""

from __future__ import annotations

import json
from hashlib import sha256

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.files import load_document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = 3


def encoded(fields: dict[str, Any]) -> bytes:
    return json.dumps({"version": VERSION, "checksum": _checksum(fields), **fields}).encode()


def load_fields(path: str) -> dict[str, Any]:
    fields = load_document(path, VERSION)
    if "checksum" in fields and fields.pop("checksum") != _checksum(fields):
        raise Problem(f"{path} is damaged (it does not match its checksum).")
    return fields


def _checksum(fields: dict[str, Any]) -> str:
    return sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:16]
