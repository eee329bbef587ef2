"""The client's settings files that bear on a project."""

from __future__ import annotations

import json
import os
from typing import Any

from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.system import MANAGED_SETTINGS

PLUGIN = "ckpt-tui"


def _fields(path: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            fields = json.load(file)
    except (OSError, ValueError):
        return {}
    return fields if isinstance(fields, dict) else {}


class ClientFiles:
    """The user's, the project's and the managed ones. Later ones outrank earlier ones."""

    def __init__(self, client: str | os.PathLike[str], root: str) -> None:
        parts = os.path.join(MANAGED_SETTINGS, "managed-settings.d")
        self._managed = [os.path.join(MANAGED_SETTINGS, "managed-settings.json")]
        if os.access(parts, os.R_OK):
            self._managed += [os.path.join(parts, name) for name in names_in(parts) if name.endswith(".json")]
        own = [os.path.join(root, ".claude", name) for name in ("settings.json", "settings.local.json")]
        self._fields = {path: _fields(path) for path in (os.path.join(client, "settings.json"), *own, *self._managed)}

    def blocking_setting(self) -> str | None:
        """Its name comes first, since the app cuts a long line."""
        for path in self._managed:
            if self._fields[path].get("allowManagedHooksOnly") is True:
                return f"allowManagedHooksOnly is set in {path}, so the hooks do not run."
        users, fields = next(iter(self._fields.items()))
        if fields.get("cleanupPeriodDays") == 0:
            return f"cleanupPeriodDays is 0 in {users}, so Claude Code ignores the whole file. The least is 1."
        deciding = [path for path, fields in self._fields.items() if "disableAllHooks" in fields]
        if deciding and self._fields[deciding[-1]]["disableAllHooks"]:
            return f"disableAllHooks is set in {deciding[-1]}, so the hooks do not run."
        return None

    def enabling_plugin(self) -> str | None:
        """The file that switches our plugin on, if it is."""
        enabled: dict[str, str | None] = {}
        for path, fields in self._fields.items():
            plugins = fields.get("enabledPlugins")
            for name, is_on in plugins.items() if isinstance(plugins, dict) else ():
                if name.partition("@")[0] == PLUGIN:
                    enabled[name] = path if is_on else None
        return next(filter(None, enabled.values()), None)
