"""The quick commands and the first frame load little. Who may import whom is in pyproject.toml."""

import subprocess
import sys

import pytest


def loaded_by(module):
    script = f"import sys, ckpt_tui.{module}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


@pytest.mark.parametrize("module", ["app.hook", "app.cli.sessions", "app.cli.restore", "store.audit.report"])
def test_quick_commands_import_nothing_slow(module):
    assert {"textual", "rich", "git", "pygments", "tree_sitter"} & loaded_by(module) == set()


def test_the_app_starts_with_only_the_picker():
    later = ("ckpt_tui.app.screens.", "ckpt_tui.app.flows", "ckpt_tui.app.dialogs", "ckpt_tui.store.restore")
    assert {name for name in loaded_by("app.main") if name.startswith(later)} == {"ckpt_tui.app.screens.picker"}
