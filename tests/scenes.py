"""Every screen of the demo, and the keys that lead to it. The snapshot tests and `screenshots/make.py` draw these."""

import inspect
import os
import re
import shutil
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from ckpt_tui.app.demo.story import TEST_COMMAND, build_demo
from ckpt_tui.app.main import CkptApp
from ckpt_tui.app.shared import Start
from ckpt_tui.store.restore.journal import Journal
from tests.driving import User
from tests.support import RECORDED_HOME

_PROMPT_2 = "enter up up up"
_RESTORED = f"{_PROMPT_2} enter 3 y"
_CART = f"{_PROMPT_2} ctrl+f 'src/cart enter"
SCENES = {
    "picker": "right",
    "help_me": "!",
    "which_file": "! 6 'c",
    "picker_search": "'coupon",
    "picker_empty": "'zebrafish",
    "rewind": _PROMPT_2,
    "rewind_split": f"{_PROMPT_2} v",
    "rewind_did": f"{_PROMPT_2} d",
    "rewind_uncertain": "enter up tab G",
    "hunks": f"{_CART} ] {{ {{ space",
    "hunks_confirm": f"{_CART} ] {{ {{ space enter 3",
    "diff_full_screen": f"{_CART} + W v",
    "diff_search": f"{_CART} + ctrl+f 'amount",
    "files_filter": f"{_PROMPT_2} ctrl+f 'src enter",
    "menu": f"{_PROMPT_2} enter",
    "confirm": f"{_PROMPT_2} enter 3",
    "result": _RESTORED,
    "result_conversation": f"{_PROMPT_2} enter 2 y",
    "debug": f"{_RESTORED} '/debug enter",
    "put_back": f"{_RESTORED} P",
    "history": f"{_RESTORED} u y h",
    "audit": "enter A",
    "review": "ctrl+d ] ] space c 'Why space 'this? enter",
    "revert": f"{_PROMPT_2} x",
    "warnings": f"{_PROMPT_2} w",
    "steps": f"{_PROMPT_2} right down down d",
    "project": "ctrl+t ctrl+f 'coupon enter escape right down down",
    "project_filtered": "ctrl+t ctrl+f 'cart.py enter",
    "file_log": "ctrl+p 'file-log space 'cart.py enter down",
    "deleted": "ctrl+t D",
    "recover": "ctrl+t D R",
    "blame": "ctrl+p 'blame space 'cart.py enter ]",
    "compare": f"{_PROMPT_2} C",
    "checkout": f"{_PROMPT_2} O enter",
    "bisect": "enter T enter enter",
    "commits": "enter K enter",
    "reader": "ctrl+l g",
    "palette": "enter /",
    "keys": "enter ?",
    "rename": "ctrl+r",
    "snapshots": "enter H",
    "points": "ctrl+p 'points enter s 'before-the-upgrade enter",
    "usage": "ctrl+p 'usage enter",
}
_NOW = 1_750_000_000.0


class _Repeatable(CkptApp):
    """Its pictures show no path of this machine, and no random id."""

    _BASE_PATH = inspect.getfile(CkptApp)  # where Textual looks for the style sheet

    def export_screenshot(self, **options):
        picture = super().export_screenshot(**options).replace(os.environ["HOME"], RECORDED_HOME)
        picture = picture.replace(f"…/{Path.home().name}/", f"…/{Path(RECORDED_HOME).name}/")
        for entry in Journal(self.shared.places).entries:
            picture = picture.replace(entry.id, "0badc0de")
            picture = picture.replace(entry.new_session_id or "\0", "5eed5eed-0000-4000-8000-000000000000")
        picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)  # some viewers drop leading spaces
        return re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.DOTALL)


@contextmanager
def scene(name, theme="textual-dark"):
    """Yields the app, and what plays the keys. Its home's path is as long as the one that stands in for it."""
    while (home := Path("/tmp", os.urandom(2).hex())).exists():
        pass
    home.mkdir(0o700)

    async def play(pilot):
        await (user := User(pilot)).settle()
        await user.press(SCENES[name])

    try:
        in_utc = patch.object(time, "localtime", lambda moment=_NOW: time.gmtime(moment))
        with patch.object(time, "time", lambda: _NOW), in_utc, patch.dict(os.environ, HOME=str(home)):
            places, project = build_demo(home)
            app = _Repeatable(places, str(project), Start(test_command=TEST_COMMAND))
            app.theme = theme
            yield app, play
    finally:
        shutil.rmtree(home, ignore_errors=True)  # a job that was cancelled may still be writing to the cache
