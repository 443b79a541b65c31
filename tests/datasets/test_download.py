"""Downloads go to a server that the test starts on loopback, and nowhere else."""

import hashlib
import sys
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.io import savemat

from skhsi.datasets import _download, fetch_pavia_university, fetch_salinas

CUBE = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
LABELS = np.array([[0, 1, 1], [3, 3, 0]], np.uint8)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serve small stand-ins, each from the second of its two addresses."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    served = tmp_path / "served"
    served.mkdir()
    httpd = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served))
    Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
    root = f"http://127.0.0.1:{httpd.server_port}"
    files = {}
    for name in _download.FILES:
        if name.startswith(("salinas/", "pavia_university/")):
            path = served / name.split("/")[1]
            savemat(path, {"values": LABELS if "_gt" in name else CUBE})
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            files[name] = digest, f"{root}/gone", f"{root}/{path.name}"
    monkeypatch.setattr(_download, "FILES", files)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("SKHSI_DATA", str(tmp_path / "home"))
    yield SimpleNamespace(folder=served, requests=requests, home=tmp_path / "home")
    httpd.shutdown()
    httpd.server_close()


@pytest.mark.parametrize(
    ("fetch", "names"),
    [
        (fetch_salinas, ["Broccoli green weeds 1", "Fallow"]),
        (fetch_pavia_university, ["Asphalt", "Gravel"]),
    ],
)
def test_files_are_downloaded_once_and_then_need_no_extra(
    server, monkeypatch, fetch, names
):
    data = fetch()
    np.testing.assert_array_equal(data.scene.cube, CUBE)
    np.testing.assert_array_equal(data.labels, LABELS)
    assert data.class_names == names
    server.requests.clear()
    monkeypatch.setitem(sys.modules, "pooch", None)
    np.testing.assert_array_equal(fetch().scene.cube, CUBE)
    assert not server.requests


def test_data_home_comes_before_the_environment(server, tmp_path):
    fetch_salinas(data_home=tmp_path / "mine")
    assert (tmp_path / "mine/salinas/Salinas_gt.mat").exists()
    assert not server.home.exists()


def test_a_wrong_download_is_not_kept(server):
    (server.folder / "Salinas_corrected.mat").write_text("<html>Forbidden</html>")
    with pytest.raises(OSError, match=r"Could not download Salinas_corr.*404.*SHA256"):
        fetch_salinas()
    assert not list((server.home / "salinas").iterdir())


def test_a_changed_local_file_is_refused_and_left_alone(server):
    path = server.home / "salinas/Salinas_corrected.mat"
    path.parent.mkdir(parents=True)
    path.write_text("my own version")
    with pytest.raises(OSError, match="not the published file"):
        fetch_salinas()
    assert path.read_text() == "my own version"
    assert not server.requests


def test_downloading_can_be_forbidden(server):
    with pytest.raises(FileNotFoundError, match=r"Salinas_corrected\.mat is missing"):
        fetch_salinas(download=False)
    assert not server.requests
    assert not server.home.exists()


def test_a_missing_downloader_names_its_extra(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "pooch", None)
    with pytest.raises(ImportError, match=r"io extra.* pip install .*pooch"):
        fetch_salinas()
