"""The page as people use it: bad files, markup, reloading, stopping, the keyboard and a narrow window."""

import threading

import pytest

from tallybayes.app import work
from tallybayes.app.pages import STEPS

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_file_that_cannot_be_read_loses_nothing(user, workspace):
    user.click("[value=iris]").set("Counts as missing: sepal_length", "5.1")
    for name, content, said in [
        ("empty.csv", b"", "empty"),
        ("survey.dta", b"<stata_dta>", "Save it as CSV"),
        ("broken.xlsx", b"PK\x03\x04 and no more", "broken.xlsx"),
        ("broken.tally", b"no model", "broken.tally"),
        ("photo.png", b"\x89PNG\r\n\x1a\n" + bytes(200), "photo.png"),
    ]:
        user.go("open").upload(name, content)
        assert said in user.problem
        assert str(workspace.folder) not in user.problem
        assert "--" not in user.problem
    assert user.click("#back").text(".lead").startswith("example:iris")
    assert user.page.get_by_label("Counts as missing").first.input_value() == "5.1"


def test_an_error_names_the_control_that_mends_it(user):
    rows = "".join(f"{'ab'[n % 2]},{'xyz'[n % 3]},{n * 1.37:.2f}\n" for n in range(60))
    user.upload("prices.csv", f"size,shop,price\n{rows}")
    assert "“Column to predict”" in user.problem
    assert user.page.locator(".remedy #target").is_visible()
    assert user.page.locator("nav a[href=model]").count() == 0
    assert (user.set("Column to predict", "shop").problem, user.text(".lead")) == (
        "",
        "prices.csv · 60 rows · 3 classes",
    )
    assert "size" in user.set("Kind: size", "numeric").problem
    user.set("Kind: size", "Automatic").go("model").click("[value=nb]")
    for typed in ("one", "-1"):
        assert "“Laplace smoothing”" in user.set("Laplace smoothing", typed).click("#train").problem
    user.set("Laplace smoothing", "０。５").click("#train").go("sample")
    assert "--alpha 0.5" in user.commands()[0]
    assert "price" in user.set("price", "cheap").text(".verdict .problem")
    assert "no row 61" in user.set("Fill in from a row", "61").text(".row-picker")
    assert "price" in user.go("predict").upload("other.csv", "size,colour\na,red\n").problem
    assert "“Counts as missing”" in user.upload("new.csv", "size,price\na,3\nb,ask us\n").problem
    assert user.set("Counts as missing: price", "ask us").text("#predictions h2") == "new.csv · 2 rows"


def test_a_chinese_windows_file_without_a_header(user):
    user.upload("西瓜.csv", "青绿;蜷缩;是\r\n乌黑;蜷缩;是\r\n浅白;硬挺;否\r\n青绿;硬挺;否\r\n".encode("gbk"))
    user.click("#format summary").set("Encoding", "GBK, GB18030").set("First row", "Already data")
    assert user.text(".lead") == "西瓜.csv · 4 rows · 2 classes"
    assert user.text("tbody td") == "青绿"
    assert user.set("First row", "Names of the columns").text(".lead") == "西瓜.csv · 3 rows · 2 classes"


@pytest.mark.usefixtures("with_effects")
def test_markup_stays_text_on_every_page(user, run):
    values = ["</select><b>", "\"'><b>{{ 7 * 7 }}"]
    rows = "".join(
        f'"{values[n % 2].replace(chr(34), chr(34) * 2)}",{n},<b>{n % 2}\n' for n in range(8, 0, -1)
    )
    table = f"{MARKUP},-$(x),</title><b>\n{rows}"
    user.upload("<b>.csv", table).set("Kind: -$(x)", "numeric").train()
    user.go("predict").upload(f"{MARKUP}.csv", table)
    for step in list(STEPS)[1:]:
        user.go(step)
        assert user.page.locator("img[src=x], main script").count() == 0
        assert user.page.locator("b:not(.chips b, .verdict b, .bars b)").count() == 0
        assert (MARKUP in user.text()) == (step not in ("model", "download"))
    assert user.go("sample").set(MARKUP, values[1]).text(".verdict strong") == "<b>1"
    (user.folder / "_b_.csv").write_text(table)
    assert "<b>1, with probability" in run(user.commands())


def test_a_reload_loses_nothing(user):
    def fields():
        return user.page.evaluate(
            "[...document.querySelectorAll('input, select, textarea')].map(f => [f.value, f.checked])"
        )

    def reload():
        before = user.text(), fields()
        user.page.reload()
        assert (user.rest().text(), fields()) == before

    user.set("Or paste cells from Excel", "\na\tb\n1")
    reload()
    user.click("[value=watermelon]").set("Kind: 触感", "leave out")
    reload()
    user.go("model").click("[value=nb]").set("Laplace smoothing", "0.25")
    reload()
    user.click("#train").go("sample").set("密度", "0.5").click("#language")
    reload()
    user.page.go_back()
    user.page.wait_for_selector("#quality")


def test_long_work_shows_progress_and_can_be_stopped(user, monkeypatch):
    user.click("[value=mitchell]")
    before, is_over = user.line("posterior"), threading.Event()

    def endless(data, spec, monitor):
        try:
            while not is_over.wait(0.02):
                monitor.step("Counting for ever")
        finally:
            is_over.set()

    monkeypatch.setattr(work, "train", endless)
    user.go("model").page.click("#train")
    user.page.wait_for_selector("#job :text('Counting for ever')")
    user.page.reload()
    assert user.page.is_visible("#job progress")
    assert user.click("#stop").text("#remarks") == "Stopped."
    assert is_over.wait(10)
    assert user.go("sample").line("posterior") == before


def test_by_keyboard_alone(user):
    keys = user.page.keyboard

    def reach(selector):
        for _ in range(60):
            keys.press("Tab")
            if user.page.evaluate("wanted => document.activeElement.matches(wanted)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    reach("[type=file]")
    for selector, key in [
        ("[value=iris]", "Enter"),
        (".next a", "Enter"),
        ("[name=model]", "ArrowDown"),
        ("#train", "Enter"),
        (".next a", "Enter"),
    ]:
        reach(selector)
        keys.press(key)
        user.rest()
    assert user.text(".lead").startswith("Naive Bayes")
    assert "setosa" in user.text(".verdict strong")
    assert "setosa →" in user.text(".sides")
    for field, typed in (("#value-2", "6.125"), ("#value-3", "2.25")):
        reach(field)
        keys.type(typed)
        assert user.rest().page.input_value(field) == typed
    assert "virginica" in user.text(".verdict strong")


def test_dropping_and_pasting(user, loans):
    carrying = """([type, text]) => {
        const data = new DataTransfer();
        data.items.add(new File([text], type === "drop" ? "dropped.csv" : "image.png"));
        if (type === "paste") data.setData("text/plain", text);
        const more = {bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data};
        document.body.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, more));
    }"""
    for event, name, text in (
        ("drop", "dropped.csv", loans),
        ("paste", "pasted.txt", loans.replace(",", "\t")),
    ):
        user.go("open").page.evaluate(carrying, [event, text])
        user.page.wait_for_selector(f".lead:text('{name} · 40 rows')")


def test_too_large_a_file_is_refused_before_it_is_sent(user, workspace):
    user.page.evaluate("document.body.dataset.mostBytes = 10")
    user.page.set_input_files(
        "[type=file]", {"name": "a.csv", "mimeType": "text/csv", "buffer": b"a,b\n" * 9}
    )
    assert "up to 200 MB" in user.problem
    assert workspace.job is None


def test_every_page_fits_a_narrow_window_and_labels_its_fields(user):
    user.page.set_viewport_size({"width": 360, "height": 700})
    user.click("[value='zhou-7.3']").go("predict").click("[name=same]")
    unlabelled = """[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
        .filter(field => !field.labels.length && !field.ariaLabel).length"""
    for _language in ("en", "zh"):
        for step in STEPS:
            assert user.go(step).page.evaluate("document.documentElement.scrollWidth") <= 360, step
            assert user.page.evaluate(unlabelled) == 0, step
        user.click("#language")


@pytest.mark.parametrize(
    ("locale", "heading"), [("zh-CN", "从一张表格开始"), ("fr-FR", "Start with a table")]
)
def test_the_first_language_is_the_browsers(browser, address, locale, heading):
    with browser.new_page(locale=locale) as page:
        page.goto(address)
        assert page.inner_text("h1") == heading
