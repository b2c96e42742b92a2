"""The pages that the commands write: which sections they have, and in what order."""

import platform
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

from tallybayes import __version__
from tallybayes.messages import _
from tallybayes.report.blocks import Block, Chapter, Code, Document, Section, Warnings
from tallybayes.report.sections import sections_of
from tallybayes.report.verdict import headlines, verdict
from tallybayes.report.wording import file_name, listed, method, model_title, quoted
from tallybayes.studies.analysis import Analysis
from tallybayes.studies.data.inspection import Inspection
from tallybayes.studies.performance.comparison import Comparison


def document_of(result: Analysis | Inspection | Comparison, command: str) -> Document:
    """The whole page of a result, in the current language. `command` is what repeats it."""
    if isinstance(result, Analysis):
        return _report(result, command)
    return _inspection(result, command) if isinstance(result, Inspection) else _comparison(result, command)


def _report(analysis: Analysis, command: str) -> Document:
    """The verdict, then the evidence."""
    profile, design = analysis.inspection.profile, analysis.comparison.data_sets[0].design
    notes = [*analysis.inspection.notes, *(analysis.test.notes if analysis.test else ())]
    drivers = (
        None
        if analysis.drivers and len(analysis.drivers.terms) == 1 and analysis.inspection.words
        else analysis.drivers
    )
    effects = analysis.effects if analysis.effects and analysis.effects.columns else None
    chapters = [
        Chapter(
            _("How good it is"),
            sections_of(analysis.evaluation, analysis.comparison, analysis.curves, analysis.learning_curve),
        ),
        Chapter(_("Decisions"), sections_of(analysis.decided, analysis.cutoffs, analysis.coverage)),
        Chapter(
            _("What drives it"),
            sections_of(drivers, effects, analysis.inspection.words, analysis.nomogram, analysis.dropped),
        ),
        Chapter(_("Single rows"), sections_of(analysis.case, analysis.mistakes)),
        Chapter(_("The data"), sections_of(replace(analysis.inspection, words=None))),
        Chapter(
            _("Other settings"),
            sections_of(
                analysis.alpha, analysis.kept, analysis.prior, analysis.cleaning, analysis.loss_curve
            ),
        ),
        _reproduction(command, profile.seed, notes),
    ]
    subtitle = _(
        "{data} · {n:,} rows · {model} · {method}",
        data=file_name(profile.data),
        n=profile.rows,
        model=model_title(analysis.model),
        method=method(design),
    )
    title = _("Predicting {target}", target=quoted(profile.target))
    chapters = [chapter for chapter in chapters if chapter.sections]
    return Document(title, subtitle, chapters, verdict(analysis), headlines(analysis))


def _inspection(inspection: Inspection, command: str) -> Document:
    profile = inspection.profile
    chapters = [
        Chapter(_("The data"), sections_of(inspection)),
        _reproduction(command, profile.seed, inspection.notes),
    ]
    return Document(_("Is this data fit for the model?"), file_name(profile.data), chapters)


def _comparison(comparison: Comparison, command: str) -> Document:
    seed, names = (
        comparison.data_sets[0].design.seed,
        [file_name(scores.data) for scores in comparison.data_sets],
    )
    chapters = [
        Chapter(_("How good it is"), sections_of(comparison)),
        _reproduction(command, seed, comparison.notes),
    ]
    return Document(_("Models compared"), listed(names), chapters)


def _reproduction(command: str, seed: int, notes: Sequence[str]) -> Chapter:
    made = _(
        "Made with tallybayes {version}, Python {python} and NumPy {numpy}, with the seed {seed}. "
        "The same data and command give the same figures, apart from the times.",
        version=__version__,
        python=platform.python_version(),
        numpy=version("numpy"),
        seed=seed,
    )
    blocks: list[Block] = [Code(command), made]
    if notes:
        blocks += [_("Notes from reading the data:"), Warnings(notes)]
    return Chapter(_("To reproduce this"), [Section("", blocks)])
