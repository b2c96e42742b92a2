"""The name in a model file of each record. The names and the records' fields are the file format.

A class may be renamed or moved freely. Renaming a record or a field needs a new format and a migration.
"""

from tallybayes.data.blocks import Strings
from tallybayes.data.schema import Column, Schema
from tallybayes.models import catalogue
from tallybayes.scoring.calibration import Isotonic, Platt, Temperature
from tallybayes.scoring.description import Fractions, Gaussians, JointGaussian, Linear, Points, Tables
from tallybayes.scoring.features import Features
from tallybayes.scoring.reference import Reference
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.coding import Bins, Categories, Discrete, Grid
from tallybayes.tallies.hashed_cells import HashedCells, HashedCounter
from tallybayes.tallies.moments import MomentCounter, Moments
from tallybayes.tallies.pairs import PairCounter, Pairs
from tallybayes.tallies.row_sketch import RowSketch, RowSketchCounter
from tallybayes.tallies.sums import SumCounter, Sums
from tallybayes.tallies.tally import Tally
from tallybayes.tallies.vocabulary import Vocabulary
from tallybayes.tallies.words import WordCounter, WordCounts
from tallybayes.training.model import Model

RECORDS: dict[str, type] = {
    "model": Model,
    "reference": Reference,
    "schema": Schema,
    "column": Column,
    "strings": Strings,
    "vocabulary": Vocabulary,
    # What is counted
    "categories": Categories,
    "bins": Bins,
    "grid": Grid,
    "bins and categories": Discrete,
    "moment counter": MomentCounter,
    "cell counter": CellCounter,
    "hashed cell counter": HashedCounter,
    "pair counter": PairCounter,
    "sum counter": SumCounter,
    "word counter": WordCounter,
    "row sketch counter": RowSketchCounter,
    # The counts
    "tally": Tally,
    "moments": Moments,
    "cell counts": Cells,
    "hashed cell counts": HashedCells,
    "pair counts": Pairs,
    "sums": Sums,
    "word counts": WordCounts,
    "row sketch": RowSketch,
    # The description
    "features": Features,
    "tables": Tables,
    "fractions": Fractions,
    "linear": Linear,
    "gaussians": Gaussians,
    "joint gaussian": JointGaussian,
    "points": Points,
    "temperature": Temperature,
    "platt": Platt,
    "isotonic": Isotonic,
    **catalogue.RECORDS,
}
