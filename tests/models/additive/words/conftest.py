from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

from tallybayes.data.batch import Batch
from tallybayes.data.read.memory import source_of
from tallybayes.models.additive.words import WordWeights, fit_words, term_counters
from tallybayes.models.additive.words.stacking import stack
from tallybayes.scoring.description import Description
from tallybayes.scoring.scorer import Scorer
from tallybayes.tallies.tally import Tally


@dataclass(frozen=True)
class WordModel:
    """A whole classifier around the words of one column or block: a multiplier, the prior and a bias."""

    schema: object
    layout: dict
    tally: Tally
    learned: WordWeights
    multiplier: float
    bias: dict
    min_count: int

    @classmethod
    def fit(cls, X, y, weights=None, ngrams=2, clean=True, min_count=1, kind="text"):
        batch = Batch.stack(list(source_of(X, y, weights, default_kind=kind)))
        (counter,) = term_counters(batch, ngrams, clean).values()
        tally = Tally.of({"words": counter}, batch)
        learned, held = fit_words(counter, tally.parts["words"], batch, tally.classes, min_count)
        codes, prior = batch.labels.codes_in(tally.classes), np.log(tally.totals)
        shares = 1 / np.bincount(held.groups)[held.groups]
        (multiplier,), bias = stack(held.scores[None], codes, shares, prior, np.ones(1))
        bias = dict(zip(tally.classes, bias - prior, strict=True))
        return cls(batch.schema, {"words": counter}, tally.tidy(), learned, multiplier, bias, min_count)

    @property
    def counts(self):
        return self.tally.parts["words"]

    @property
    def scorer(self):
        classes, totals = self.tally.classes, self.tally.totals
        part = self.learned.linear(
            self.layout["words"], self.counts, classes, self.min_count, self.multiplier
        )
        bias = np.log(totals) + [self.bias.get(label, 0) for label in classes]
        return Scorer(Description(self.schema, classes, totals, bias, (part,)))

    def batch(self, X, y=None):
        return Batch.stack(list(source_of(X, y, schema=self.schema)))

    def proba(self, X):
        return self.scorer.proba(self.batch(X))

    def update(self, X, y):
        return replace(self, tally=(self.tally + Tally.of(self.layout, self.batch(X, y))).tidy())

    def forget(self, X, y):
        tally = (self.tally - Tally.of(self.layout, self.batch(X, y))).tidy()
        tally = tally.for_classes(tuple(tally.seen_classes()))
        return replace(self, tally=tally, learned=self.learned.within(tally.parts["words"], tally.classes))


@pytest.fixture(scope="session")
def fit():
    return WordModel.fit


@pytest.fixture(scope="session")
def corpus():
    """Makes seeded texts of Zipf-distributed words, a `signal` share of which depend on the class."""
    syllables = [a + b for a in "bcdfghklmnprstvz" for b in "aeiou"]
    words = np.array([a + b for a in syllables for b in syllables])

    def make(n_rows, n_classes=2, seed=0, length=15, signal=0.12):
        rng = np.random.default_rng(seed)
        y = rng.permutation(n_rows) % n_classes
        ranks = (len(words) ** rng.random((n_rows, length))).astype(int)
        shifts = (rng.random(ranks.shape) < signal) * (100 + 29 * y[:, None])
        return [" ".join(row) for row in words[(ranks + shifts) % len(words)]], y

    return make


@pytest.fixture(scope="session")
def read_texts(shared_data):
    """Gives the shuffled texts and class numbers of a public data set."""

    def read(name):
        frame = pd.read_csv(shared_data / f"text/{name}.csv.gz").sample(frac=1, random_state=0)
        return frame["text"].to_numpy(object), np.unique(frame["class"], return_inverse=True)[1]

    return read
