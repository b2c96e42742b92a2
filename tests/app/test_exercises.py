"""The books' own numbers, on the page and from the two commands that it shows."""

import json
from math import exp

import pytest

JOINTS = {
    "lihang-4.1": {"-1": 1 / 15, "1": 1 / 45},
    "lihang-4.2": {"-1": 28 / 459, "1": 5 / 153},
    "mitchell": {"No": 5 / 14 * 3 / 5 * 1 / 5 * 4 / 5 * 3 / 5, "Yes": 9 / 14 * 2 / 9 * 3 / 9 * 3 / 9 * 3 / 9},
    "manning-13.1": {"no": 1 / 4 * (2 / 9) ** 5, "yes": 3 / 4 * (3 / 7) ** 3 / 14 / 14},
    "manning-13.2": {"no": 1 / 4 * (2 / 3) ** 6, "yes": 3 / 4 * 4 / 5 / 5 / 5 * (3 / 5) ** 3},
}
AS_PRINTED = {
    "mitchell": (4, [0.0206, 0.0053]),
    "manning-13.1": (4, [0.0001, 0.0003]),
    "manning-13.2": (3, [0.022, 0.005]),
}


@pytest.mark.parametrize("name", JOINTS)
def test_an_exercise_gives_the_books_numbers(user, run, name):
    joints = JOINTS[name]
    user.click(f"[value='{name}']")
    shown = list(map(float, user.line("joint")))
    assert shown == pytest.approx(list(joints.values()), rel=1e-5)
    assert user.text(".verdict strong") == max(joints, key=joints.get)
    if name in AS_PRINTED:
        assert [round(joint, AS_PRINTED[name][0]) for joint in shown] == AS_PRINTED[name][1]

    train, explain = user.commands()
    printed = json.loads(run([train, f"{explain} --json"]))
    assert list(map(exp, printed["log_sum"])) == pytest.approx(list(joints.values()))


def test_the_first_melon_is_ripe_in_the_classrooms_chinese(user):
    user.click("#language").click("[value='zhou-7.3']")
    assert user.text(".verdict strong") == "是"
    assert user.line("色泽 = 青绿")[::2] == ["3/9 = 0.333333", "3/8 = 0.375"]
    words = user.text() + user.go("model").text() + user.go("results").text()
    assert [
        word for word in ("样本", "属性", "先验", "条件概率", "后验", "拉普拉斯修正") if word not in words
    ] == []


def test_li_hang_by_hand_from_pasted_cells(user):
    columns = (
        "1 1 1 1 1 2 2 2 2 2 3 3 3 3 3",
        "S M M S S S M M L L L M M L L",
        "-1 -1 1 1 -1 -1 -1 1 1 1 1 1 1 1 -1",
    )
    rows = ["X1\tX2\tY", *map("\t".join, zip(*map(str.split, columns), strict=True))]
    user.set("Or paste cells from Excel", "\n".join(rows)).click("[name=paste]")
    user.set("Kind: X1", "category").go("model").click("[value=nb]").set("Laplace smoothing", "0").click(
        "#train"
    )
    assert user.go("sample").set("X1", "2").set("X2", "S").line("joint") == ["0.0666667", "0.0222222"]

    user.go("model").set("Laplace smoothing", "1").set("Prior", "That share, with Laplace smoothing")
    assert "have changed" in user.go("sample").text("#remarks")
    user.go("model").click("#train").go("sample")
    assert (user.line("joint"), user.text("#remarks")) == (["0.0610022", "0.0326797"], "")
    with user.go("data").page.expect_download() as coming:
        user.page.click("text=Save the pasted cells")
    assert coming.value.path().read_text().splitlines() == rows
