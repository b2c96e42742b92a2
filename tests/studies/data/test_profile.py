import tallybayes as tb


def test_the_profile_matches_pandas(mixed):
    X, y = mixed()
    profile = tb.Study(X, y, tb.NaiveBayes(kinds=mixed.kinds | {"mass": "ignore"})).inspect().profile
    assert profile.kinds == {"numeric": 1, "category": 2, "count": 2, "text": 1}
    assert list(profile.left_out) == ["mass"]
    assert dict(zip(profile.classes, profile.counts, strict=True)) == {k: (y == k).sum() for k in "abc"}
    size, colour, *_ = profile.columns
    assert size.spread == X["size"].quantile([0, 0.5, 1]).tolist()
    assert colour.commonest == X["colour"].mode()[0]
    assert [(item.name, item.missing, item.distinct) for item in profile.columns] == [
        (name, X[name].isna().sum(), X[name].nunique()) for name in ("size", "colour", "town", "note")
    ]
