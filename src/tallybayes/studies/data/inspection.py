"""Every study of the data itself, together."""

from collections.abc import Sequence
from dataclasses import dataclass

from tallybayes.models.naive.spec import NaiveBayesSpec
from tallybayes.studies.data.association import Correlations, correlations
from tallybayes.studies.data.columns import Columns
from tallybayes.studies.data.distributions import Distributions, fit_distributions
from tallybayes.studies.data.findings import Finding, find_warnings
from tallybayes.studies.data.profile import Profile, profile
from tallybayes.studies.data.ranking import Ranking, rank_columns
from tallybayes.studies.data.regressions import Regressions, has_regressions, regress_columns
from tallybayes.studies.data.words import TopWords, has_words, top_words
from tallybayes.studies.result import Result
from tallybayes.studies.sample import check_count
from tallybayes.training.model import Spec

DRAWN = 12
"""How many columns get a panel of their own, unless more are asked for."""
CORRELATED = 24


@dataclass(frozen=True)
class Inspection(Result):
    """A study that does not apply to the data is None."""

    profile: Profile
    findings: list[Finding]
    ranking: Ranking | None
    distributions: Distributions | None
    correlations: Correlations | None
    regressions: Regressions | None
    words: TopWords | None
    notes: Sequence[str] = ()
    """What was done in reading the data."""


def inspect_columns(columns: Columns, drawn: int = DRAWN, spec: Spec | None = None) -> Inspection:
    """The `drawn` most informative columns get panels. At least 24 are correlated. `spec` reads the words."""
    check_count("columns", drawn)
    sample, ranking = columns.sample, rank_columns(columns)
    has_classes = sample.measured is None
    distributions = fit_distributions(columns, ranking.best(columns.numeric, drawn)) if has_classes else None
    regressions = regress_columns(columns, drawn) if has_regressions(columns) else None
    related = ranking.best(columns.features, max(drawn, CORRELATED))
    pairs = correlations(related, sample.actual if has_classes else None, len(columns.features))
    return Inspection(
        profile(columns),
        find_warnings(columns, ranking),
        ranking if ranking.columns else None,
        distributions if distributions and distributions.columns else None,
        pairs if len(related) > 1 else None,
        regressions if regressions and regressions.lines else None,
        top_words(sample, spec or NaiveBayesSpec(), columns.threads)
        if has_classes and has_words(sample.schema)
        else None,
        sample.notes,
    )
