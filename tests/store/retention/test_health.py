"""A data folder that takes no writes is reported, though the hook could not log that."""

import json
import subprocess

import pytest

from ckpt_tui.app.listing import load_listing
from ckpt_tui.store.index.catalog import Catalog
from ckpt_tui.store.index.scope import Scope
from tests.hooked import hook_line
from tests.support import COMMAND, configure, posix_only


def warnings(places, shop):
    return " ".join(load_listing(places, Catalog(places), Scope(str(shop)), "").warnings)


def with_no_room(command, **more):
    """As on a full disk, files can be made but not written to."""
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    return subprocess.run(command, preexec_fn=limit, capture_output=True, text=True, **more)


@posix_only
def test_a_full_disk_is_reported_while_it_lasts_and_its_gap_afterwards(hooked, shop, places, cli):
    event = json.dumps({"hook_event_name": "Stop", "session_id": "s", "cwd": str(shop)})
    assert with_no_room(hook_line(places.client), shell=True, input=event).returncode == 0
    assert "can't be saved" in json.loads(with_no_room([*COMMAND, "hooks", "status", "--json"]).stdout)["problem"]
    status = cli.json("hooks", "status")
    assert (status["problem"], status["snapshots"], "no room" in status["failures"][0]) == (None, 0, True)
    assert "A snapshot failed just now" in warnings(places, shop)


@pytest.mark.parametrize("folder", ["snapshots", "blobs"])
def test_a_folder_that_takes_no_files_is_reported_everywhere(hooked, shop, places, cli, folder):
    assert warnings(places, shop) == ""
    (places.data / folder).write_text("in the way")
    assert "can't be saved" in cli.json("hooks", "status")["problem"]
    assert "can't be saved" in warnings(places, shop)
    doctor = cli.run("doctor")
    assert (doctor.status, "can't be saved" in doctor.out) == (1, True)


def test_the_app_tells_of_a_quota_that_can_not_be_met_until_it_is_raised(shop, places, cli):
    (shop / "a").write_bytes(bytes(5000))
    cli.json("point", "save", "big", "--yes")
    configure(places, "[retention]\nquota_mb = 0.001")
    cli.json("collect", "--yes")
    assert "quota can't be met" in warnings(places, shop)
    configure(places, "")
    assert warnings(places, shop) == ""
