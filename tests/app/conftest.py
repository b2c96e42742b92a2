import shlex
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tallybayes.app import figures
from tallybayes.app.server import running
from tallybayes.app.workspace import Workspace
from tallybayes.cli import main

COMPILING = 300_000
"""Milliseconds. A job may be the first to need its kernels."""
AT_REST = f"""new Promise((resolve, reject) => {{
    setTimeout(reject, {COMPILING});
    const look = () => document.querySelector("[aria-busy=true], #stop") ? setTimeout(look, 5) : resolve();
    look();
}})"""


class User:
    """Works the page, and after each act waits until it is at rest."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def rest(self):
        self.page.evaluate(AT_REST)
        return self

    def click(self, selector):
        self.page.click(selector)
        return self.rest()

    def go(self, step):
        return self.click(f"nav a[href={step}]")

    def set(self, label, value):
        field = self.page.get_by_label(label, exact=True)
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(label=value)
        else:
            field.fill(value)
            field.blur()
        return self.rest()

    def upload(self, name, content):
        """The file is also left in the folder where the commands are run."""
        content = content.encode() if isinstance(content, str) else content
        if Path(name).name == name and "<" not in name:
            (self.folder / name).write_bytes(content)
        with self.page.expect_response(lambda response: response.request.method == "POST"):
            self.page.set_input_files(
                "[type=file]", {"name": name, "mimeType": "text/plain", "buffer": content}
            )
        return self.rest()

    def train(self, model="nb"):
        return self.go("model").click(f"[name=model][value={model}]").click("#train")

    def download(self, name):
        with self.page.expect_download(timeout=COMPILING) as coming:
            self.click(f"button[value='{name}']")
            assert self.problem == ""
        assert coming.value.suggested_filename == name
        coming.value.save_as(path := self.folder / "downloads" / name)
        return path

    def text(self, selector="main"):
        return self.page.inner_text(selector)

    @property
    def problem(self):
        return self.text("#alerts")

    @property
    def step(self):
        return self.page.url.rpartition("/")[2]

    def line(self, name):
        """The filled cells of a line of the arithmetic."""
        cells = self.page.locator(f"#answer tr:has(td:first-child:text-is('{name}')) td").all_inner_texts()
        return [cell for cell in cells[1:] if cell]

    def commands(self, within="main"):
        return self.page.locator(f"{within} .command code").all_text_contents()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=chromium))
        browser.close()


@pytest.fixture
def with_effects():
    """Asks for the figures of the columns' effects, which are slow to draw and which most tests go without."""


@pytest.fixture
def workspace(tmp_path_factory, request, monkeypatch):
    if "with_effects" not in request.fixturenames:
        monkeypatch.setattr(figures, "drivers", lambda trained: "")
    return Workspace(tmp_path_factory.mktemp("workspace"))


@pytest.fixture
def address(workspace):
    with running(workspace) as address:
        yield address


@pytest.fixture
def user(browser, address, tmp_path, caplog):
    """Every test also shows that no script fails, no fault is logged, and nothing is asked of another address."""
    page, errors, requests = browser.new_page(locale="en-GB"), [], []
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    yield User(page, tmp_path)
    page.context.close()
    assert errors == []
    assert [url for url in requests if not url.startswith((address, "data:"))] == []
    assert [record.exc_info for record in caplog.get_records("call") if record.exc_info] == []


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs commands as the page shows them, and gives what the last one prints."""
    monkeypatch.chdir(tmp_path)

    def run(lines):
        for line in lines:
            with pytest.raises(SystemExit) as ending:
                main(shlex.split(line)[1:])
            printed = capsys.readouterr()
            assert not ending.value.code, printed.err
        return printed.out

    return run


@pytest.fixture(scope="session")
def loans():
    """A small table with an identifier, a number whose -1 is missing, a category in numbers, and a target inside."""
    rows = [
        f"A{n},{-1 if n % 9 == 0 else 20 + n * 7 % 31 + 12 * (n % 3 == 0)},{'bad' if n % 3 else 'good'},"
        f"{n % 4 + 1},{'rent' if n % 3 and n % 5 else 'own'}"
        for n in range(1, 41)
    ]
    return "\n".join(["id,income,loan,town,home", *rows, ""])
