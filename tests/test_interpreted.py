"""Small jobs run a kernel's source in Python, which must give what the compiled kernel gives."""

import copy
import pkgutil
from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tallybayes as tb
from tallybayes import compiled


def marked_kernels():
    names = (found.name for found in pkgutil.walk_packages(tb.__path__, "tallybayes."))
    for module in map(import_module, names):
        for name, value in vars(module).items():
            if isinstance(value, compiled._Kernel) and value.is_interpretable:
                yield module, name, value


def assert_same(ours, theirs):
    if isinstance(ours, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif np.asarray(ours).dtype.kind == "f":
        assert_allclose(ours, theirs, rtol=1e-11, atol=1e-11)
    else:
        assert_array_equal(ours, theirs)


def use_every_model(X, y, kinds):
    tables = X[["size", "mass", "colour", "town"]]
    for model, rows in [
        (tb.NaiveBayes(kinds=kinds), X),
        (tb.NaiveBayes(numeric="bins"), tables),
        (tb.AODE(), tables),
        (tb.TAN(), tables),
        (tb.TallyClassifier(), tables),
    ]:
        model.fit(rows[:-20], y[:-20]).predict_proba(rows)
        model.explain(rows).reasons(2)
    for folds in (3, "loo"):
        tb.cross_validate(tb.NaiveBayes(), tables, y, folds)


def test_each_marked_kernel_gives_the_same_both_ways(mixed, monkeypatch, tmp_path):
    X, y = mixed()
    X.to_csv(tmp_path / "rows.csv", index=False, quoting=2)
    use_every_model(X, y, mixed.kinds)  # Kernels that call others are compiled before those are replaced.
    kernels, compared = list(marked_kernels()), set()

    def both_ways(kernel):
        source = compiled.in_python(kernel)

        def call(*arguments):
            arrays = [place for place, value in enumerate(arguments) if isinstance(value, np.ndarray)]
            copies = copy.deepcopy(arguments)
            result = kernel(*arguments)
            with np.errstate(all="ignore"):
                assert_same(source(*copies), result)
            for place in arrays:
                assert_same(copies[place], arguments[place])
            compared.add(kernel)
            return result

        return call

    for module, name, call in [(module, name, both_ways(kernel)) for module, name, kernel in kernels]:
        monkeypatch.setattr(module, name, call)
    use_every_model(X, y, mixed.kinds)
    tb.read_data(tmp_path / "rows.csv", target="colour")
    assert {kernel for *_, kernel in kernels} - compared == set()


@pytest.fixture
def total(monkeypatch):
    def total(values):
        result = 0.0
        for value in values:
            result += value
        return result

    monkeypatch.setattr(compiled, "SMALL_CALL", 10)
    return compiled.interpretable(compiled._Kernel(total))


@pytest.mark.parametrize(
    ("is_allowed", "size", "seconds", "compiles"),
    [(True, 10, 0, False), (True, 11, 0, True), (True, 10, 1, True), (False, 10, 0, True)],
)
def test_only_small_jobs_are_interpreted(total, is_allowed, size, seconds, compiles):
    total.seconds_interpreted = seconds
    with compiled.interpreting(is_allowed):
        assert total(np.ones(size)) == size
    assert bool(total.signatures) == compiles
