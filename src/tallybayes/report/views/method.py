"""The heart of a lab report: the formulas of naive Bayes, AODE or TAN, and the probabilities that it estimated."""

from collections.abc import Iterator, Sequence

import numpy as np

from tallybayes.messages import Setting, _
from tallybayes.report.blocks import Block, Formula, Section, Table, Warnings
from tallybayes.report.marks import largest
from tallybayes.report.wording import number, shortened
from tallybayes.scoring.phrases import phrase, worded
from tallybayes.scoring.terms import Listing, spell_fractions
from tallybayes.studies.explanation.parameters import Parameters

CLASSES, LINES = 4, 50
"""The most that one table lists."""
MANY_VALUES, COMMONEST = 30, 8
"""A term with more than the first shows only so many."""


def method_section(found: Parameters) -> Section:
    """Only the formulas that this model uses on these columns."""
    blocks = [
        _(
            "A sample x has the values x₁, x₂, and so on. By Bayes' rule, the posterior probability of a "
            "class c is its share of the joint probabilities, and the highest posterior wins."
        ),
        Formula(r"P(c \mid x) = \dfrac{P(c, x)}{\Sigma_k \, P(k, x)}"),
        *_joint(found),
        *_estimates(found),
    ]
    return Section(_("Formulas"), blocks)


def _joint(found: Parameters) -> Iterator[Block]:
    if "parents" in found.kinds:
        yield _(
            "AODE lets each column i in turn be the parent of all the others, and averages the results. S holds "
            "the columns whose value is frequent enough to be a parent."
        )
        product = r"P(c, x_i) \; \prod_{j \neq i} \; P(x_j \mid c, x_i)"
        if found.options["weighted"]:
            yield Formula(
                r"P(c, x) = \dfrac{1}{\Sigma_{i \in S} \, w_i} \; \sum_{i \in S} \; w_i \," + product
            )
            yield _("A parent's weight w is its mutual information with the class.")
        else:
            yield Formula(r"P(c, x) = \dfrac{1}{|S|} \; \sum_{i \in S} \; " + product)
    elif "conditional" in found.kinds:
        yield _(
            "TAN links the columns in the tree with the most mutual information given the class. Each column "
            "depends on the class and on its parent in the tree, and the root on the class alone."
        )
        yield Formula(r"P(c, x) = P(c) \; \prod_j \; P(x_j \mid c, x_{\mathrm{pa}(j)})")
    else:
        yield _("Naive Bayes assumes that the columns are independent within each class.")
        yield Formula(r"P(c, x) = P(c) \; \prod_j \; P(x_j \mid c)")


def _estimates(found: Parameters) -> Iterator[Block]:
    options, kinds = found.options, set(found.kinds)
    yield _(
        "Below, N counts the training rows, or those that its subscripts name, K the classes, and V a "
        "column's values. Laplace smoothing adds α to each count; here α = {alpha:g}. Missing values are skipped.",
        alpha=options["alpha"],
    )
    priors = {
        "empirical": r"\dfrac{N_c}{N}",
        "smoothed": r"\dfrac{N_c + \alpha}{N + \alpha K}",
        "uniform": r"\dfrac{1}{K}",
    }
    formulas = []
    if options["class_weight"] is None and str(options["prior"]) in priors:
        formulas.append(f"P(c) = {priors[options['prior']]}")
    if kinds & {"category", "bins"}:
        formulas.append(r"P(x_j \mid c) = \dfrac{N_{c, x_j} + \alpha}{N_c + \alpha V_j}")
    if formulas:
        yield Formula(r" \qquad ".join(formulas))
    if "parents" in kinds and options["weighted"]:
        yield Formula(
            r"P(c, x_i) = \dfrac{N_{c, x_i} + \alpha / (K V_i)}{N + \alpha} \qquad "
            r"P(x_j \mid c, x_i) = \dfrac{N_{c, x_i, x_j} + \alpha / V_j}{N_{c, x_i} + \alpha}"
        )
    elif kinds & {"parents", "conditional"}:
        parent = r"P(c, x_i) = \dfrac{N_{c, x_i} + \alpha}{N + \alpha K V_i} \qquad " * ("parents" in kinds)
        yield Formula(
            parent + r"P(x_j \mid c, x_i) = \dfrac{N_{c, x_i, x_j} + \alpha}{N_{c, x_i} + \alpha V_j}"
        )
    if "bins" in kinds:
        yield _("A number is put in a bin, which then counts as its value.")
    if "gaussian" in kinds:
        yield _("A number has a normal density, with the mean and the variance of its class.")
        yield Formula(
            r"p(x_j \mid c) = \dfrac{1}{\sqrt{2 \pi} \, \sigma_{c, j}} "
            r"\exp \left( -\dfrac{(x_j - \mu_{c, j})^2}{2 \sigma_{c, j}^2} \right)"
        )
    if "kde" in kinds:
        yield _(
            "A number has a kernel density: a normal curve of width h around each row of its class, and α rows "
            "spread over the range R."
        )
        yield Formula(
            r"p(x_j \mid c) = \dfrac{\Sigma_{i \in c} \, \mathcal{N}(x_j; x_{ij}, h^2) + \alpha / R}{N_c + \alpha}"
        )
    if "binary" in kinds or ("text" in kinds and options.get("presence")):
        yield _("A word or a binary column w gives P(w | c) where it is present, and 1 − P(w | c) where not.")
        yield Formula(r"P(w \mid c) = \dfrac{N_{c, w} + \alpha}{N_c + 2 \alpha}")
    if "counts" in kinds or ("text" in kinds and not options.get("presence")):
        yield _(
            "A word w gives its factor each time that it occurs. T counts occurrences, and V the distinct words."
        )
        yield Formula(r"P(w \mid c) = \dfrac{T_{c, w} + \alpha}{T_c + \alpha V}")
    if options["calibration"]:
        yield _(
            "The posterior is then calibrated ({option}).",
            option=Setting("calibration", options["calibration"]),
        )


def parameters_section(found: Parameters) -> Section:
    """The priors, then one table for each kind of term."""
    classes = {k: shortened(found.classes[k], 30) for k in largest(found.counts, CLASSES)}
    priors = [
        [name, number(found.counts[k], ",.10g"), _worked(found.prior.working, found.prior.log, k)]
        for k, name in classes.items()
    ]
    blocks: list[Block] = [
        _("These are estimated from all {n:,.0f} rows.", n=sum(found.counts)),
        *([Warnings(found.notes)] if found.notes else []),
        Table([_("Class"), _("Rows"), "P(c)"], priors, title=_("Prior probabilities")),
    ]
    is_whole = len(classes) == len(found.classes) and len(found.terms) == found.n_terms
    for title, kinds in [
        (_("Conditional probabilities P(value | class)"), ("category", "bins", "counts", "binary", "words")),
        (_("The mean and the variance of each number, by class"), ("gaussian",)),
        (_("The words of each class"), ("text",)),
        (_("Joint probabilities P(class, parent)"), ("parents",)),
        (_("Conditional probabilities P(value | class, parent)"), ("conditional",)),
    ]:
        rows: list[list[str]] = []
        for term in (term for term in found.terms if term.kind in kinds):
            more = _rows(term, list(classes))
            has_room = len(rows) + len(more) <= LINES
            rows += more * has_room
            is_whole &= has_room and len(term.labels) <= MANY_VALUES
        if rows:
            blocks.append(Table([_("Column"), _("Value"), *classes.values()], rows, 2, title=title))
    if not is_whole or "kde" in found.kinds:
        blocks.append(_("These tables are shortened. `tallybayes show --json` has more."))
    return Section(_("Priors and conditional probabilities"), blocks)


def _rows(term: Listing, classes: list[int]) -> list[list[str]]:
    """A line for each value, without TAN's lines for a missing parent."""
    places = [
        at for at, label in enumerate(term.labels) if all(said.operator != "any" for said in label.given)
    ]
    if len(term.labels) > MANY_VALUES:
        places = sorted(sorted(places, key=lambda at: -term.values[at].sum())[:COMMONEST])
    rows, before = [], None
    for at in places:
        name, value = worded(term.term), worded(label := term.labels[at])
        if label.kind == "parent":
            name, value = label.conditions[0].column, worded(phrase("value", conditions=label.conditions))
        if term.evidence is None:
            cells = [number(term.values[at, k], ".6g") for k in classes]
        else:
            cells = [_worked(spell_fractions(term.fractions, at), term.evidence[at], k) for k in classes]
        rows.append([shortened(name, 40) * (name != before), shortened(value, 50), *cells])
        before = name
    return rows


def _worked(fractions: Sequence[str], log: np.ndarray, k: int) -> str:
    """Such as `4/11 = 0.363636`, with the digits of `explain`."""
    return " = ".join([*fractions[k : k + 1], f"{np.exp(log[k]):.6g}"])
