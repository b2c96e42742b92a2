"""Every family of models."""

from tallybayes.models import aode, tan
from tallybayes.models.additive import spec as additive
from tallybayes.models.dependent import Structure
from tallybayes.models.naive import single_kind
from tallybayes.models.naive import spec as naive
from tallybayes.models.scorecard import spec as scorecard
from tallybayes.training.model import Spec

MODELS: dict[str, type[Spec]] = {
    "tally": additive.TallySpec,
    "nb": naive.NaiveBayesSpec,
    "aode": aode.AodeSpec,
    "tan": tan.TanSpec,
    "scorecard": scorecard.ScorecardSpec,
}
"""By their names on the command line. The first is the default."""

RECORDS: dict[str, type] = {
    **additive.RECORDS,
    **naive.RECORDS,
    **single_kind.RECORDS,
    **aode.RECORDS,
    **tan.RECORDS,
    **scorecard.RECORDS,
    "parent candidates": Structure,
}
"""The dataclasses that the families keep in a model, by their names in its file."""
