"""What a killed run leaves is cleared away, and what a live one holds is not."""

import subprocess
import sys

import numpy as np
import pytest

from skhsi.io import atomic_outputs, write_map

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs flock")

KILLED = """
import os, pathlib, sys
from skhsi.io import atomic_outputs
with atomic_outputs([pathlib.Path(sys.argv[1])], overwrite=False) as (draft,):
    draft.write_text("half")
    os._exit(9)
"""


def test_a_rerun_removes_only_the_drafts_of_killed_runs(tmp_path):
    with atomic_outputs([tmp_path / "live.txt"], overwrite=False) as (draft,):
        draft.write_text("in the making")
        subprocess.run([sys.executable, "-c", KILLED, tmp_path / "map.tif"])
        assert len(list(tmp_path.glob(".skhsi-*"))) == 2
        write_map(tmp_path / "map.tif", np.ones((2, 2)))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["live.txt", "map.tif"]


def test_an_old_file_that_was_being_replaced_is_kept(tmp_path):
    old = tmp_path / ".skhsi-killed/.replaced/old.img"
    old.parent.mkdir(parents=True)
    old.write_text("the only copy")
    write_map(tmp_path / "map.tif", np.ones((2, 2)))
    assert old.exists()
