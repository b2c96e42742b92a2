from pathlib import Path


def test_inspect_prints_warnings_rankings_and_pairs(run):
    out = " ".join(run("inspect example:pima").out.split())
    assert "may stand for missing ones, in Glucose (5)" in out
    assert "Glucose 0.1277 185.5 <0.001 0.218" in out
    assert "Pregnancies Age 0.54 0.53" in out


def test_declared_zeros_are_missing_cells(run):
    found = run("inspect example:pima --missing Insulin=0 --json").json
    assert {item["name"]: item["missing"] for item in found["profile"]["columns"]}["Insulin"] == 374
    assert "Insulin" not in found["findings"][0]["subjects"]


def test_a_continuous_target_gets_its_grid_as_png_and_svg(run):
    found = run("inspect example:diabetes --columns 2 --figures pictures --json").json
    assert [line["column"] for line in found["regressions"]["lines"] if line["points"]] == ["bmi", "s5"]
    assert Path("pictures/regressions.png").read_bytes().startswith(b"\x89PNG")
    assert b"<svg" in Path("pictures/regressions.svg").read_bytes()


def test_a_name_cannot_steer_the_terminal(run):
    Path("a.csv").write_text("\x1b[31mx,y\n1,a\n2,a\n5,b\n7,b\n", encoding="utf-8")
    assert "\x1b" not in "".join(run("inspect a.csv --lang zh")[1:])
