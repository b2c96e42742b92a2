"""Photograph the app for the READMEs, in both languages. It needs Playwright and Chromium.

python scripts/draw_app.py
"""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from tallybayes.app.server import running
from tallybayes.app.storage import temporary_folder
from tallybayes.app.workspace import Workspace

IMAGES = Path(__file__).parents[1] / "docs/images"
PICTURES = {"app.png": ("en", "mitchell"), "app.zh.png": ("zh", "zhou-7.3")}

with temporary_folder() as folder, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    for name, (lang, exercise) in PICTURES.items():
        with running(Workspace(folder, lang)) as address, browser.new_page() as page:
            page.set_viewport_size({"width": 1100, "height": 1400})
            page.goto(address)
            page.click(f"[value='{exercise}']")
            answer = page.wait_for_selector("#answer", timeout=300_000).bounding_box()
            height = answer["y"] + answer["height"] + 20
            page.screenshot(path=IMAGES / name, clip={"x": 0, "y": 0, "width": 1085, "height": height})
