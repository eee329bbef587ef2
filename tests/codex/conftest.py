"""Each test runs on a recording, and with `-m client` on what the real Codex does there and then."""

import sys
from types import SimpleNamespace

import pytest

from ckpt_tui.store.base.system import birth_time
from tests.codex import recordings


def _give_back_birth_times(born, monkeypatch):
    """No archive can restore them. They hold for the unpacked files, and not for any that take their place."""
    unpacked = {(path, birth_time(path)): time for path, time in born.items()}

    def as_recorded(path):
        real = birth_time(path)
        return unpacked.get((path, real), real)

    for module in ("evidence.disk", "plans.points", "restore.apply"):
        monkeypatch.setattr(f"ckpt_tui.store.{module}.birth_time", as_recorded)


@pytest.fixture(params=["recorded", pytest.param("live", marks=pytest.mark.client)])
def played(request, home, monkeypatch):
    """Gives the scenario's session ids by name, its `shop`, and the files `before` each prompt."""
    if sys.platform == "win32":
        pytest.skip("the scenarios have POSIX paths, links and modes")

    def lay_out(name):
        if request.param == "live":
            truth = recordings.play(name, home)
        else:
            truth = recordings.unpack(name, home)
            _give_back_birth_times({str(home / path): time for path, time in truth["born"].items()}, monkeypatch)
        monkeypatch.chdir(home / "shop")
        return SimpleNamespace(**truth["sessions"], before=truth["before"], shop=home / "shop")

    return lay_out
