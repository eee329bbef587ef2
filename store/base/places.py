"""Where the agents' stores and our own folders are."""

from __future__ import annotations

import os
from pathlib import Path

import platformdirs


class Places:
    """Passed to everything that touches a store, so the demo and tests can point elsewhere."""

    def __init__(self, client: Path, data: Path, cache: Path, config: Path, codex: Path | None = None) -> None:
        self.client, self.data, self.cache, self.config = client, data, cache, config
        self.codex = codex or client.with_name(".codex")

    @classmethod
    def from_environment(cls) -> Places:
        ours = platformdirs.PlatformDirs("ckpt-tui", appauthor=False)
        client = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
        codex = os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex")
        folders = ours.user_data_path, ours.user_cache_path, ours.user_config_path
        return cls(Path(os.path.abspath(client)), *folders, Path(os.path.abspath(codex)))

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
