import pytest

TEXTS = {
    "体育/1.txt": "今天的比赛非常精彩，主队赢了",
    "food/a.txt": "tasty\nnoodles",
    "food/more/b": "stale bread",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in {**TEXTS, "README": "about", "food/.DS_Store": "\0"}.items():
        path = tmp_path / "texts" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode("gbk"))
    return tmp_path / "texts"


def test_one_row_for_each_file(read, folder):
    found = read(folder)
    assert found.columns == {"text": [TEXTS[name] for name in sorted(TEXTS)]}
    assert found.labels == ["food", "food", "体育"]
    assert "Skipped 1 file outside" in found.notes


def test_flat_folder_for_prediction(read, refusal, folder):
    schema = read(folder).schema
    assert read(folder / "体育", schema=schema, labelled=False).columns == {"text": [TEXTS["体育/1.txt"]]}
    assert "no subfolder" in refusal(folder / "体育")


def test_file_that_is_not_text_is_named(refusal, folder):
    (folder / "food" / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    assert "food/photo.png" in refusal(folder)
