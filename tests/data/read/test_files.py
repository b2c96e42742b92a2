import re
import subprocess
import sys

import pandas as pd
import pytest

from tallybayes.data.read.files import input_files, official_test, open_data


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "数据 [copy]"
    folder.mkdir()
    (folder / "part2.csv").write_text("x,box,y\n1.5,s,a\n2.5,l,a\n")
    (folder / "part10.tsv").write_text("Y\tbox\tx\nb\ts\t3,5\n")
    pd.DataFrame({"x": [4.5], "box": ["l"], "y": ["c"]}).to_parquet(folder / "part11.parquet")
    (folder / "_SUCCESS").touch()
    return folder


def test_folder_pattern_and_list_of_files(read, folder, monkeypatch):
    content = ({"x": [1.5, 2.5, 3.5, 4.5], "box": list("slsl")}, list("aabc"))
    assert read(folder).content == read(input_files(folder)).content == content
    monkeypatch.chdir(folder)
    assert read(["part*"]).content == content
    assert open_data("part*").name == "part2.csv and 2 more"


def test_each_file_is_named_in_its_own_faults(refusal, folder):
    (folder / "part12.csv").write_text("x,box,y\ninf,s,a\n")
    assert "part12.csv: row 1 (line 2), column 'x'" in refusal(folder)
    (folder / "part12.csv").write_text("x,y\n1,a\n")
    assert "part12.csv lacks 'box'" in refusal(folder)


def test_later_files_without_a_header_lose_no_row(read, tmp_path):
    (tmp_path / "a.csv").write_text("sunny,no\nsunny,yes\nrainy,no\n")
    (tmp_path / "b.csv").write_text("foggy,maybe\nrainy,no\n")
    assert len(read(tmp_path).labels) == 5


def test_a_part_with_only_a_header_is_no_fault(read, folder):
    (folder / "part3.csv").write_text("x,box,y\n")
    assert len(read(folder).labels) == 4


def test_many_files_are_sampled_throughout(read, tmp_path):
    for part in range(120):
        (tmp_path / f"{part}.csv").write_text(f"x,y\n{part}.5,{part // 40 if part < 80 else 'late'}\n")
    assert read(tmp_path).labels == ["0"] * 40 + ["1"] * 40 + ["late"] * 40


def test_inputs_that_are_not_there(refusal, tmp_path):
    assert "no such file" in refusal(tmp_path / "absent.csv")
    assert "no such file" in refusal(tmp_path / "*.csv")
    assert "no data files" in refusal(tmp_path)
    assert "The examples are watermelon" in refusal(["example:melon"])


def test_most_data_has_no_official_split(folder):
    assert official_test(folder, schema=open_data(folder).schema) is None


def test_reading_and_writing_import_no_heavy_library(folder):
    script = (
        "import sys; from tallybayes.data.read.files import open_data\n"
        "from tallybayes.data.write.output import write_tables\n"
        "for path in ('example:watermelon', sys.argv[1] + '/part11.parquet'):\n"
        "    for name in ('out.csv', 'out.parquet', 'out.xlsx', 'out.jsonl'):\n"
        "        write_tables((batch.cells for batch in open_data(path, keep_cells=True)), name)\n"
        "        list(open_data(name))\n"
        "print(sorted({'pandas', 'sklearn', 'matplotlib'} & set(sys.modules)))"
    )
    run = subprocess.run([sys.executable, "-c", script, folder], cwd=folder, capture_output=True, text=True)
    assert run.stdout == "[]\n", run.stderr


def test_every_shared_file_has_its_published_rows(shared_data):
    listing = (shared_data / "SOURCES.md").read_text(encoding="utf-8")
    found = re.findall(r"^\| `(\S+)` \| ([\d,]+) x [^|]+ \| (\d+) \|", listing, re.MULTILINE)
    assert len(found) > 40
    for name, rows, classes in (entry for entry in found if "labels-idx" not in entry[0]):
        batches = list(open_data(next(shared_data.rglob(name))))
        labels = {
            batch.labels.classes[code] for batch in batches for code in set(batch.labels.codes.tolist())
        }
        assert (name, f"{sum(batch.n_rows for batch in batches):,}", len(labels)) == (
            name,
            rows,
            int(classes),
        )
