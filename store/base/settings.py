"""The user's `config.toml`. Every mistake in it is reported by the setting's name."""

from __future__ import annotations

import os

from ckpt_tui.store.base.errors import Problem, cause_of
from ckpt_tui.store.base.paths import lineage

VERSION = 1


class Settings:
    """A setting `[table] name` is the attribute `table_name`; its default also gives its type."""

    snapshots_max_file_mb: float = 20
    snapshots_max_ignored_file_kb: float = 256
    snapshots_max_total_mb: float = 2000
    snapshots_max_named_mb: float = 1000
    snapshots_exclude: tuple[str, ...] = ()
    snapshots_include: tuple[str, ...] = ()
    retention_days: float = 30
    retention_quota_mb: float = 5000
    commands_outside: tuple[str, ...] = ()

    def __init__(self) -> None:
        self.keys: dict[str, str] = {}


class SettingsMistake(Problem):
    """`rest` has the settings that were understood. It is None if the mistake may hide something to exclude."""

    def __init__(self, message: str, hint: str = "", rest: Settings | None = None) -> None:
        super().__init__(message, hint)
        self.rest = rest


def load_settings(path: str | os.PathLike[str]) -> Settings:
    settings, document = Settings(), _read(os.fspath(path))
    if document.pop("version", VERSION) != VERSION:
        raise SettingsMistake(f"{os.fspath(path)}: version must be {VERSION}.")
    harmless = None
    for table, values in document.items():
        for name, value in values.items() if isinstance(values, dict) else [(None, values)]:
            try:
                if name is None:
                    raise ValueError(f"{table} must stand under a heading such as [snapshots]")
                _set(settings, table, name, value)
            except ValueError as error:
                message = f"{os.fspath(path)}: {error}."
                if _may_hide_exclusions(f"{table}_{name}", value):
                    raise SettingsMistake(message) from error
                harmless = harmless or message
    if harmless:
        raise SettingsMistake(harmless, rest=settings)
    return settings


def understood_settings(path: str | os.PathLike[str]) -> Settings:
    """Whatever of them is understood. It still raises if it is unclear what to exclude."""
    try:
        return load_settings(path)
    except SettingsMistake as mistake:
        if mistake.rest is None:
            raise
        return mistake.rest


def _read(path: str) -> dict[str, object]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            import tomllib

            return tomllib.loads(file.read())
    except FileNotFoundError as error:
        for link in lineage(path):
            if os.path.islink(link) and not os.path.exists(link):
                raise SettingsMistake(f"{link} is a link to something that does not exist.") from error
        return {}
    except OSError as error:
        raise SettingsMistake(f"{path} can't be read: {cause_of(error)}.") from error
    except UnicodeDecodeError as error:
        raise SettingsMistake(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise SettingsMistake(f"{path}: {error}.") from error


def _may_hide_exclusions(attribute: str, value: object) -> bool:
    """A number is no pattern, and another setting's bad value is only that. Anything else could be meant to exclude."""
    if attribute in Settings.__annotations__:
        return attribute == "snapshots_exclude"
    return isinstance(value, bool) or not isinstance(value, int | float)


def _exclusions(texts: list[str]) -> list[str]:
    """A pattern that would match nothing is mended if its meaning is plain. `health.idle_patterns` names the rest."""
    patterns = []
    for text in texts:
        patterns.append(text.lstrip())
        if ", " in text:  # several in one pair of quotes
            patterns += [part.strip() for part in text.split(", ") if part.strip()]
    return [pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns]


def _set(settings: Settings, table: str, name: str, value: object) -> None:
    setting, attribute = f"{table}.{name}", f"{table}_{name}"
    if table == "keys" and not name.startswith("excl"):
        if not isinstance(value, str):
            raise ValueError(f'{setting} must be a key in quotes, such as "ctrl+k"')
        settings.keys[name] = value
    elif attribute not in Settings.__annotations__:
        known = ", ".join(known.replace("_", ".", 1) for known in Settings.__annotations__)
        raise ValueError(f"{setting} is not a setting (they are {known} and keys.*)")
    elif isinstance(getattr(Settings, attribute), tuple):
        if not isinstance(value, list) or not all(isinstance(item, str) and item.strip() for item in value):
            raise ValueError(f'{setting} must be a list of texts, such as ["one", "two"]')
        setattr(settings, attribute, tuple(_exclusions(value) if setting == "snapshots.exclude" else value))
    elif isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 1e12:
        raise ValueError(f"{setting} must be a number above 0")
    else:
        setattr(settings, attribute, value)
