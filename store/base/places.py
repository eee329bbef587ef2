"""Where the agents' stores and our own folders are."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path

import platformdirs

from ckpt_tui.store.base.moves import Moves

_EDITORS = ("Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf")
_SERVERS = ("vscode-server", "vscode-server-insiders", "vscodium-server", "cursor-server", "windsurf-server")
_EDITOR_SERVERS = (*(f".{name}/data" for name in _SERVERS), ".local/share/code-server")


class Places:
    """Passed to everything that touches a store, so the demo and tests can point elsewhere."""

    def __init__(self, client: Path, data: Path, cache: Path, config: Path, codex: Path | None = None) -> None:
        self.client, self.data, self.cache, self.config = client, data, cache, config
        self.codex = codex or client.with_name(".codex")
        # Where editors keep their `User` folders: those on this machine's desktop, and their servers.
        self.editors: list[Path] = []
        self.editor_servers: list[Path] = []

    @classmethod
    def from_environment(cls) -> Places:
        ours = platformdirs.PlatformDirs("ckpt-tui", appauthor=False)
        client = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
        codex = os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex")
        folders = ours.user_data_path, ours.user_cache_path, ours.user_config_path
        places = cls(Path(os.path.abspath(client)), *folders, Path(os.path.abspath(codex)))
        desktop, home = platformdirs.user_config_path(roaming=True), Path(os.path.expanduser("~"))
        places.editors = [desktop / name for name in _EDITORS]
        places.editor_servers = [home / name for name in _EDITOR_SERVERS]
        return places

    @cached_property
    def moves(self) -> Moves:
        return Moves(self.data)

    @property
    def pins(self) -> Path:
        """Laid out like the client's store, so one reader serves both."""
        return self.data / "pins"

    @property
    def unfinished(self) -> Path:
        """Empty, unless a restore is running or was interrupted."""
        return self.data / "journal" / "unfinished"

    @property
    def settings(self) -> Path:
        return self.config / "config.toml"
