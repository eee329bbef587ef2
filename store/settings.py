"""The user's `config.toml`. Every mistake in it is reported by the setting's name."""

from __future__ import annotations

import os

from ckpt_tui.store.errors import Problem

VERSION = 1


class Settings:
    """A setting `[table] name` is the attribute `table_name`; its default also gives its type."""

    snapshots_max_file_mb: float = 20
    snapshots_max_ignored_file_kb: float = 256
    snapshots_max_total_mb: float = 2000
    snapshots_exclude: tuple[str, ...] = ()
    snapshots_include: tuple[str, ...] = ()
    retention_days: float = 30
    retention_quota_mb: float = 5000
    commands_outside: tuple[str, ...] = ()

    def __init__(self) -> None:
        self.keys: dict[str, str] = {}


def load_settings(path: str | os.PathLike[str]) -> Settings:
    settings = Settings()
    if not os.path.exists(path):
        return settings
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            document = tomllib.loads(file.read())
        if document.pop("version", VERSION) != VERSION:
            raise ValueError(f"version must be {VERSION}")
        for table, values in document.items():
            if not isinstance(values, dict):
                raise ValueError(f"{table} must stand under a heading such as [snapshots]")
            for name, value in values.items():
                _set(settings, table, name, value)
    except UnicodeDecodeError as error:
        raise Problem(f"{os.fspath(path)} is not UTF-8 text.", "Save it as UTF-8.") from error
    except ValueError as error:
        raise Problem(f"{os.fspath(path)}: {error}.") from error
    return settings


def _set(settings: Settings, table: str, name: str, value: object) -> None:
    setting, attribute = f"{table}.{name}", f"{table}_{name}"
    if table == "keys":
        if not isinstance(value, str):
            raise ValueError(f'{setting} must be a key in quotes, such as "ctrl+k"')
        settings.keys[name] = value
    elif attribute not in Settings.__annotations__:
        known = ", ".join(known.replace("_", ".", 1) for known in Settings.__annotations__)
        raise ValueError(f"{setting} is not a setting (they are {known} and keys.*)")
    elif isinstance(getattr(Settings, attribute), tuple):
        if not isinstance(value, list) or not all(isinstance(item, str) and item.strip() for item in value):
            raise ValueError(f'{setting} must be a list of texts, such as ["one", "two"]')
        setattr(settings, attribute, tuple(value))
    elif isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 1e12:
        raise ValueError(f"{setting} must be a number above 0")
    else:
        setattr(settings, attribute, value)
