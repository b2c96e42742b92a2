"""Every kind of model, and every class that a model file may name."""

from typing import Any

from tallybayes.data.blocks import Strings
from tallybayes.data.schema import Column, Schema
from tallybayes.models.aode import AodeSpec
from tallybayes.models.default import spec as default
from tallybayes.models.dependent import Structure
from tallybayes.models.naive.single_kind import (
    BernoulliSpec,
    CategoricalSpec,
    ComplementSpec,
    GaussianSpec,
    MultinomialSpec,
)
from tallybayes.models.naive.spec import NaiveBayesSpec
from tallybayes.models.tan import TanSpec
from tallybayes.scoring.calibration import Isotonic, Platt, Temperature
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.coding import Bins, Categories, Discrete, Grid
from tallybayes.tallies.moments import MomentCounter, Moments
from tallybayes.tallies.pairs import PairCounter, Pairs
from tallybayes.tallies.sums import SumCounter, Sums
from tallybayes.tallies.tally import Tally
from tallybayes.tallies.vocabulary import Vocabulary
from tallybayes.tallies.words import WordCounter, WordCounts
from tallybayes.training.model import Model, Spec

MODELS: dict[str, type[Spec]] = {
    "tally": default.TallySpec,
    "nb": NaiveBayesSpec,
    "aode": AodeSpec,
    "tan": TanSpec,
}
"""By their names on the command line. The first is the default."""

_SAVED: tuple[Any, ...] = (
    *MODELS.values(),
    *default.SAVED_TYPES,
    *(GaussianSpec, MultinomialSpec, ComplementSpec, BernoulliSpec, CategoricalSpec),
    *(Model, Schema, Column, Structure, Temperature, Platt, Isotonic),
    *(MomentCounter, CellCounter, PairCounter, SumCounter, WordCounter, Categories, Bins, Grid, Discrete),
    *(Tally, Moments, Cells, Pairs, Sums, WordCounts, Vocabulary, Strings),
)
SAVED_TYPES: dict[str, type] = {kind.__name__: kind for kind in _SAVED}
"""These names and their fields are the file format. Renaming one needs a migration."""
