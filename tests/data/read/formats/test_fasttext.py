def test_texts_and_labels(read, files):
    found = read(files / "fasttext.txt")
    assert (len(found.labels), set(found.labels)) == (12, {"good", "bad"})
    assert found.columns["text"][0] == "cold rice and a rude cook on Monday"


def test_label_after_the_text_or_before_a_comma(read):
    found = read("tea, hot __label__1\n__label__2 , cake\n", "data.txt")
    assert found.content == ({"text": ["tea, hot", "cake"]}, [1, 2])


def test_several_labels(refusal):
    assert "line 2 has several labels" in refusal("__label__a tea\n__label__a __label__b cake\n", "data.txt")
