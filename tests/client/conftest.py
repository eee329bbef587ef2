import shlex

import pytest

from tests.client.lab import RELEASE, Lab, command_of
from tests.client.recorder import Story


@pytest.fixture
def lab(home, shop, tools):
    """The `claude` on PATH is the published release, with the lab's fresh environment and no other."""
    lab = Lab(RELEASE, home)
    command = ["/usr/bin/env", "-i", *(f"{name}={value}" for name, value in lab.env.items()), *command_of(RELEASE)]
    (tools / "claude").write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    (tools / "claude").chmod(0o755)
    yield lab
    lab.api.shutdown()


@pytest.fixture
def story(lab):
    return Story(lab)
