"""The few sentences that open a report: how good, how sure, what drives it, and what to distrust."""

from tallybayes.messages import _
from tallybayes.report.views.data import warning
from tallybayes.report.wording import (
    area,
    listed,
    method,
    model_title,
    number,
    percent,
    quoted,
    sampling,
    sentences,
)
from tallybayes.scoring.phrases import worded
from tallybayes.studies.analysis import Analysis

HEADLINES = 4
HONEST = 0.05
"""Up to this calibration error, probabilities are called honest."""
GRAVE = ("giveaway", "zeros", "copies", "few rows", "rare classes", "lopsided")


def headlines(analysis: Analysis) -> list[tuple[str, str, str]]:
    metrics = analysis.evaluation.metrics
    low, high = map(percent, analysis.interval)
    return [
        (_("Accuracy"), percent(metrics["accuracy"]), _("{low} to {high}", low=low, high=high)),
        *(
            (
                _("New {name}", name=name),
                percent(other.metrics["accuracy"]),
                _("accuracy on entities not met"),
            )
            for name, other in analysis.evaluation.by_entity.items()
        ),
        (_("Baseline"), percent(metrics["baseline"]), _("always the largest class")),
        ("ROC AUC", area(metrics["roc_auc"]), _("0.5 is guessing")),
        (_("Log loss"), number(metrics["log_loss"]), _("lower is better")),
    ][:HEADLINES]


def verdict(analysis: Analysis) -> list[tuple[str, str]]:
    """Each question with its answer."""
    return [
        (_("How good"), _how_good(analysis)),
        (_("How sure"), _how_sure(analysis)),
        (_("What drives it"), _what_drives_it(analysis)),
        (_("What to distrust"), _what_to_distrust(analysis)),
    ]


def _how_good(analysis: Analysis) -> str:
    result, data_set = analysis.evaluation, analysis.comparison.data_sets[0]
    accuracy, baseline = result.metrics["accuracy"], result.metrics["baseline"]
    good = _(
        "{model} is right on {accuracy} of rows that it has not seen ({method}). Always answering {name} "
        "gives {baseline}.",
        model=model_title(analysis.model),
        accuracy=percent(accuracy),
        method=method(data_set.design),
        name=quoted(result.classes[result.majority]),
        baseline=percent(baseline),
    )
    if analysis.interval[0] > baseline:
        gain = _(
            "So the model avoids {share} of the baseline's mistakes.",
            share=percent((accuracy - baseline) / (1 - baseline)),
        )
    elif analysis.interval[1] < baseline:
        gain = _("The model is clearly less accurate than that.")
    else:
        gain = _("The difference could be chance: the model is not shown to beat the baseline.")
    gain = sentences(gain, *map(str, result.entity_warnings))
    if (test := analysis.test) is None:
        return sentences(good, gain)
    tested = _(
        "Trained on all {n:,} rows, it is right on {accuracy} of the {tested:,} separate test rows.",
        n=data_set.design.rows,
        accuracy=percent(test.metrics["accuracy"]),
        tested=int(test.confusion.sum()),
    )
    return sentences(good, gain, tested)


def _how_sure(analysis: Analysis) -> str:
    metrics, data_set = analysis.evaluation.metrics, analysis.comparison.data_sets[0]
    low, high = map(percent, analysis.interval)
    gap = analysis.confidence - metrics["accuracy"]
    if metrics["calibration_error"] <= HONEST:
        honesty = _("Its probabilities can be taken at about their face value.")
    elif abs(gap) <= HONEST:
        honesty = _("That fits on average, but single probabilities are rough.")
    else:
        honesty = _("It is too sure of itself.") if gap > 0 else _("It is less sure than it could be.")
    better = [
        score for score in data_set.models if score.accuracy_difference and score.accuracy_difference.low > 0
    ]
    rivals = _("None of the other models tried is clearly more accurate.") * (len(data_set.models) > 1)
    if better:
        best = max(better, key=lambda score: score.accuracy)
        rivals = _(
            "{model} is clearly more accurate, at {accuracy}.",
            model=model_title(best.model),
            accuracy=percent(best.accuracy),
        )
    return sentences(
        _("On new rows like these, expect {low} to {high} (95% interval).", low=low, high=high),
        _("That holds only for entities that the model has met.") * bool(analysis.evaluation.by_entity),
        _("That is for a model of the sample; one of all the rows may do better.")
        * (data_set.design.rows_studied < data_set.design.rows),
        rivals,
        _(
            "The model's mean confidence in its answers is {confidence}.",
            confidence=percent(analysis.confidence),
        ),
        honesty,
    )


def _what_drives_it(analysis: Analysis) -> str:
    ranking, top, said = analysis.inspection.ranking, analysis.inspection.words, []
    sizes = analysis.drivers.terms if analysis.drivers else analysis.effects and analysis.effects.importances
    moving = sorted(((size, name) for name, size in (sizes or {}).items() if size), key=lambda pair: -pair[0])
    if sizes is not None and not moving:
        return _("No column moves the scores: every row gets the prior.")
    strongest = [name for _size, name in moving[:3]]
    if len(moving) > 1 or (moving and top is None):
        said.append(_("What moves the scores most: {names}.", names=listed(map(worded, strongest))))
    alone = [rank.column for rank in ranking.columns] if ranking else []
    if len(alone) > 3 and set(alone[:3]) != set(strongest):
        said.append(_("The most informative columns, each taken alone: {names}.", names=listed(alone[:3])))
    if top is not None and (by_class := next(iter(top.words.values()), [])) and any(by_class):
        words = [
            _(
                "{words} for {name}",
                words=listed(word for word, _odds in sorted(telling, key=lambda word: -word[1])[:3]),
                name=quoted(name),
            )
            for name, telling in zip(top.classes, by_class, strict=True)
            if telling
        ]
        said.append(_("Telling words, by naive Bayes: {words}.", words=_("; ").join(words[:3])))
    return sentences(*said)


def _what_to_distrust(analysis: Analysis) -> str:
    profile, result = analysis.inspection.profile, analysis.evaluation
    cautions = [warning(finding) for finding in analysis.inspection.findings if finding.kind in GRAVE][:3]
    weakest = min(
        (figures for figures in result.per_class if figures["rows"]), key=lambda figures: figures["recall"]
    )
    if weakest["recall"] < result.metrics["accuracy"] - 0.1:
        cautions.append(
            _(
                "The model finds only {share} of the rows of the class {name}.",
                share=percent(weakest["recall"]),
                name=quoted(weakest["class"]),
            )
        )
    return sentences(
        *cautions,
        sampling(profile.rows_studied, profile.rows, profile.seed),
        _("The figures hold only for rows that arise as these did, each independent of the others.")
        if analysis.comparison.data_sets[0].design.method is None
        else _("The figures hold only for rows that arise as these did."),
    )
