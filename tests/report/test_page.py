import os
import re
import shutil

import matplotlib
import pytest
from playwright.sync_api import sync_playwright

from tallybayes.messages import speaking
from tallybayes.report.documents import document_of
from tallybayes.report.publishing import publish


@pytest.fixture(scope="module")
def path(analysis, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    with speaking("zh"):
        publish(document_of(analysis, "tallybayes report <u>data</u>.csv"), path)
    return path


@pytest.fixture(scope="module")
def opened(path):
    """The page in a Chromium that has no Chinese font, with its console's messages and its requests."""
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not installed")
    shutil.copy(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf", path.parent)
    fonts = path.with_name("fonts.conf")
    folder = f"<dir>{path.parent}</dir><cachedir>{path.parent}</cachedir>"
    fonts.write_text(f"<fontconfig>{folder}</fontconfig>", encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, env=os.environ | {"FONTCONFIG_FILE": str(fonts)}
        )
        page, messages, requests = browser.new_page(), [], []
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", lambda error: messages.append(error.message))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page, messages, requests
        browser.close()


def test_users_text_is_no_markup(path):
    html = path.read_text(encoding="utf-8")
    assert "&lt;b&gt;" in html
    assert not re.search("<(b|i|u|script)>|<img src=x|\x07", html)
    assert html.count("</title>") == 1
    assert path.stat().st_size < 5_000_000


def test_the_page_opens_with_no_error_and_no_request(opened, path):
    page, messages, requests = opened
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) > 12
    assert min(widths) > 0
    assert messages == []
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]


def test_chinese_is_set_in_the_pages_own_font(opened):
    page = opened[0]
    tools = page.context.new_cdp_session(page)
    tools.send("DOM.enable")
    tools.send("CSS.enable")
    root = tools.send("DOM.getDocument")["root"]["nodeId"]
    node = tools.send("DOM.querySelector", {"nodeId": root, "selector": "dt"})
    (font,) = tools.send("CSS.getPlatformFontsForNode", node)["fonts"]
    assert (font["isCustomFont"], font["glyphCount"]) == (True, len(page.inner_text("dt")))


@pytest.mark.parametrize(("media", "width"), [("screen", 360), ("screen", 1280), ("print", 688)])
def test_nothing_runs_off_a_phone_a_screen_or_a_sheet(opened, media, width):
    page = opened[0]
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == width
