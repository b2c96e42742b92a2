"""What the server refuses, and what it leaves behind. Every request goes to a server that the test started."""

import gc
import http.client
import io
import mimetypes
import os
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tallybayes import OptionError
from tallybayes.app.server import MAX_REQUEST_BYTES, create_app, running


def ask(address, method="GET", headers=None):
    parts = urlsplit(address)
    with closing(http.client.HTTPConnection(parts.netloc, timeout=300)) as connection:
        connection.request(method, parts.path, headers=headers or {})
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()


@pytest.fixture
def post(workspace):
    """Sends a form without a browser, and gives the page once its job has ended."""
    client = create_app(workspace, "key", 80).test_client()

    def post(action, **form):
        response = client.post(f"/key/{action}", data=form)
        if response.status_code != 303:
            return response
        assert workspace.job is None or workspace.job.ended.wait(300)
        return client.get("/key/", follow_redirects=True)

    post.get = lambda path: client.get(f"/key/{path}")
    return post


def test_only_its_own_page_is_answered(address, workspace):
    assert urlsplit(address).hostname == "127.0.0.1"
    status, headers, _page = ask(address + "open")
    assert status == 200
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"
    for foreign in (
        {"Host": "example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert ask(address + "open", headers=foreign)[0] == ask(address + "quit", "POST", foreign)[0] == 403
    root = f"http://{urlsplit(address).netloc}/"
    assert [ask(root + path)[0] for path in ("", "open", "0000/open", "static/app.js")] == [403] * 4
    assert not workspace.closed.is_set()


def test_an_upload_past_the_limit_is_refused_unread(address):
    assert ask(address + "open", "POST", {"Content-Length": str(MAX_REQUEST_BYTES + 1)})[0] == 413


def test_a_port_in_use_is_told(address, workspace):
    with pytest.raises(OptionError, match="is in use"), running(workspace, urlsplit(address).port):
        pass


def test_the_script_is_served_as_one_whatever_the_system_says(workspace):
    mimetypes.add_type("text/plain", ".js")
    with create_app(workspace, "key", 80).test_client().get("/key/static/app.js") as response:
        assert response.mimetype == "text/javascript"


def test_no_path_in_a_request_is_opened(post, workspace, tmp_path, loans):
    (private := tmp_path / "private.csv").write_text(loans)
    for name in (str(private), "../private", "mnist"):
        post("open", example=name, exercise=name, file=name)
    assert workspace.job is None
    post("open", file=(io.BytesIO(b"a,b\nx,y\nz,w\nx,y\n"), f"../../{private}"))
    assert private.read_text() == loans
    assert Path(workspace.data.file.path).parent.parent == workspace.folder
    post("model", model="nb", train="")
    post("download", name=str(private))
    for path in (f"files/{private}", "files/private.csv", "static/../server.py", "pasted.txt"):
        assert post.get(path).status_code == 404


def test_a_form_from_a_forgotten_tab_is_not_applied_to_other_data(post, workspace):
    post("open", example="iris")
    old = workspace.edition
    post("open", example="watermelon")
    post("data", edition=old, target="1")
    assert workspace.data.summary.schema.target.name == "好瓜"


def test_a_job_that_ends_during_the_redirect_still_leads_to_its_result(post):
    post("open", example="iris")
    assert post.get("open?follow=1").location.endswith("/data")
    assert post.get("open").status_code == 200


def test_an_upload_is_deleted_when_it_is_replaced(post, workspace, loans):
    for name in ("first.csv", "second.csv"):
        post("open", file=(io.BytesIO(loans.encode()), name))
    post("open", file=(io.BytesIO(b"<stata_dta>"), "bad.dta"))
    gc.collect()
    assert (
        [path.name for path in workspace.folder.glob("*/*")] == [workspace.data.file.name] == ["second.csv"]
    )


@contextmanager
def command(temporary, *arguments):
    line = [sys.executable, "-m", "tallybayes", "app", "--no-browser", *arguments]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(line, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


@pytest.mark.skipif(os.name != "posix", reason="It sends POSIX signals.")
def test_the_command_leaves_nothing_behind_however_it_ends(tmp_path):
    with (
        command(tmp_path) as (killed, address),
        command(tmp_path, "example:iris", "--lang", "zh") as (closed, other),
    ):
        assert len(list(tmp_path.iterdir())) == 2
        while '"ended":true' not in ask(other + "progress")[2]:
            pass
        assert "150 个样本" in ask(other + "data")[2]
        killed.kill()
        closed.send_signal(signal.SIGHUP)
        assert closed.wait(60) == 0
    assert len(list(tmp_path.iterdir())) == 1
    with command(tmp_path) as (process, address):
        assert "has closed" in ask(address + "quit", "POST")[2]
        assert process.wait(60) == 0
    assert list(tmp_path.iterdir()) == []
