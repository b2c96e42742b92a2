import gc
import gzip
import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tallybayes.data.examples import downloads
from tallybayes.data.examples.downloads import Download

CONTENT = b"ham\tsee you at home\nspam\twin a prize now\nham\tcall me at five\n"


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Points `example:sms` at a file on a loopback server, and gives the list of requests."""
    served, requests = tmp_path / "served", []
    served.mkdir()
    with zipfile.ZipFile(served / "sms.zip", "w") as archive:
        archive.writestr("Collection", CONTENT)
    (served / "sms.gz").write_bytes(gzip.compress(CONTENT))
    (served / "other.gz").write_bytes(gzip.compress(b"something else"))

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *arguments):
            requests.append(self.path)

    def offer(file, name="sms.tsv.gz", member=None):
        url = f"http://127.0.0.1:{server.server_port}/{file}"
        download = Download(url, (name, "Collection"), hashlib.sha256(CONTENT).hexdigest(), member)
        monkeypatch.setattr(downloads, "DOWNLOADS", {"sms": [download]})
        return requests

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv(downloads.FOLDER_VARIABLE, str(tmp_path / "kept"))
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield offer
        server.shutdown()
        thread.join()


@pytest.mark.parametrize("offered", [("sms.gz",), ("sms.zip", "sms.tsv", "Collection")])
def test_example_is_downloaded_once(read, offer, offered):
    requests = offer(*offered)
    assert read(["example:sms"]).labels == read(["example:sms"]).labels == ["ham", "spam", "ham"]
    assert len(requests) == 1


@pytest.mark.parametrize(
    ("file", "message"), [("other.gz", "wrong checksum"), ("absent", "could not be downloaded")]
)
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # Pooch leaves a refused request open.
def test_bad_download_is_not_kept(refusal, offer, tmp_path, file, message):
    offer(file)
    assert message in refusal(["example:sms"])
    assert not list((tmp_path / "kept").iterdir())
    gc.collect()


def test_folder_of_the_user_needs_no_download(read, refusal, offer, tmp_path):
    requests = offer("sms.gz")
    (tmp_path / "Collection").write_bytes(CONTENT)
    assert len(read(["example:sms"], examples=tmp_path).labels) == 3
    (tmp_path / "Collection").write_bytes(CONTENT + b"spam\tone more\n")
    assert "checksum differs" in refusal(["example:sms"], examples=tmp_path)
    assert not requests
