"""The pages that the commands write: which sections they have, and in what order."""

import platform
import re
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

from tallybayes.messages import _
from tallybayes.report.blocks import Block, Chapter, Code, Document, Section, Warnings
from tallybayes.report.sections import sections_of
from tallybayes.report.verdict import headlines, verdict
from tallybayes.report.views.columns import correlations_section, ranking_section
from tallybayes.report.views.comparison import comparison_section
from tallybayes.report.views.data import findings_section, profile_section
from tallybayes.report.views.method import method_section, parameters_section
from tallybayes.report.wording import file_name, listed, method, model_title, quoted
from tallybayes.studies.analysis import Analysis
from tallybayes.studies.data.inspection import Inspection
from tallybayes.studies.performance.comparison import Comparison
from tallybayes.version import __version__


def document_of(
    result: Analysis | Inspection | Comparison, command: str, title: str = "", author: str = ""
) -> Document:
    """The whole page of a result, in the current language. `command` is what repeats it."""
    if isinstance(result, Analysis):
        document = _report(result, command)
    elif isinstance(result, Inspection):
        document = _inspection(result, command)
    else:
        document = _comparison(result, command)
    return replace(document, title=title or document.title, author=author)


def _report(analysis: Analysis, command: str) -> Document:
    """The verdict, then the evidence. A lab report goes from the data through the method to the results."""
    inspection, design = analysis.inspection, analysis.comparison.data_sets[0].design
    profile, parameters = inspection.profile, analysis.parameters
    notes = [*inspection.notes, *(analysis.test.notes if analysis.test else ())]
    data = [profile_section(profile), *[findings_section(inspection.findings)] * bool(inspection.findings)]
    if inspection.ranking:
        data.append(ranking_section(inspection.ranking, brief=True))
    if parameters and "gaussian" in parameters.kinds:
        data += sections_of(inspection.distributions)
    if parameters and inspection.correlations:
        data.append(correlations_section(inspection.correlations, brief=True))
    drivers = analysis.drivers if analysis.drivers and len(analysis.drivers.terms) > 1 else None
    effects = analysis.effects if analysis.effects and analysis.effects.columns else None
    results = sections_of(analysis.evaluation)
    results += [comparison_section(analysis.comparison, brief=True), *sections_of(analysis.curves)]
    rows = None if parameters else analysis.case, analysis.mistakes
    chapters = [
        Chapter(_("How good it is"), results),
        Chapter(_("Decisions"), sections_of(analysis.decided, analysis.cutoffs, analysis.coverage)),
        Chapter(_("What drives it"), sections_of(analysis.card, drivers, effects, inspection.words, *rows)),
        Chapter(_("Other settings"), sections_of(*analysis.settings)),
    ]
    if parameters:
        steps = [method_section(parameters), parameters_section(parameters), *sections_of(analysis.case)]
        chapters = [Chapter(_("The data"), data), Chapter(_("Method and calculation"), steps), *chapters]
    else:
        chapters.append(Chapter(_("The data"), data))
    subtitle = _(
        "{data} · {n:,} rows · {model} · {method}",
        data=file_name(profile.data),
        n=profile.rows,
        model=model_title(analysis.model),
        method=method(design),
    )
    title = _("Predicting {target}", target=quoted(profile.target))
    if re.fullmatch(r"column\d+|y", profile.target):  # The stand-ins for a name.
        title = _("Classifying {data}", data=file_name(profile.data))
    chapters = [
        *(chapter for chapter in chapters if chapter.sections),
        _reproduction(command, profile.seed, notes),
    ]
    return Document(title, subtitle, chapters, verdict(analysis), headlines(analysis))


def _inspection(inspection: Inspection, command: str) -> Document:
    profile = inspection.profile
    chapters = [
        Chapter(_("The data"), sections_of(inspection)),
        _reproduction(command, profile.seed, inspection.notes),
    ]
    return Document(_("Is this data fit for the model?"), file_name(profile.data), chapters)


def _comparison(comparison: Comparison, command: str) -> Document:
    seed = comparison.data_sets[0].design.seed
    names = [file_name(scores.data) for scores in comparison.data_sets]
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
