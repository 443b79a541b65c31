"""The scripts in examples/ run, in their quick form, and print their tables."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from skhsi.datasets import fetch_cuprite

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(script, *arguments):
    command = [sys.executable, EXAMPLES / script, "--quick", *arguments]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.slow
def test_peng_with_a_users_cuprite_file(data_home, tmp_path):
    crop = fetch_cuprite(download=False).scene.cube[:12, :12]
    all_channels = np.ones((12, 12, 224), np.int16)
    all_channels[..., np.r_[2:103, 113:147, 167:220]] = np.round(crop * 10_000)
    np.save(tmp_path / "cuprite.npy", all_channels)
    printed = run("peng_2017.py", "--cuprite", tmp_path / "cuprite.npy")
    assert "Montmorillonite 0.0" in printed.partition("using 19")[2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "method"), [("sun_2016.py", "NMF"), ("yu_huang.py", "CCJSR")]
)
def test_classification_papers(data_home, script, method):
    assert any(
        line.startswith("|") and method in line for line in run(script).splitlines()
    )
