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
from tallybayes.studies.data.inspection import Inspection
from tallybayes.studies.dossier import Dossier
from tallybayes.studies.performance.comparison import Comparison
from tallybayes.studies.performance.evaluation import Evaluation


def report_document(
    dossier: Dossier, command: str, notes: Sequence[str] = (), test: Evaluation | None = None
) -> Document:
    """The verdict, then the evidence. `notes` say what the reader of the files did."""
    own, profile, design = dossier, dossier.inspection.profile, dossier.comparison.data_sets[0].design
    drivers = None if own.drivers and len(own.drivers.terms) == 1 and own.inspection.words else own.drivers
    chapters = [
        Chapter(
            _("How good it is"), sections_of(own.evaluation, own.comparison, own.curves, own.learning_curve)
        ),
        Chapter(_("What drives it"), sections_of(drivers, own.inspection.words, own.nomogram, own.dropped)),
        Chapter(_("Single rows"), sections_of(own.case, own.mistakes)),
        Chapter(_("The data"), sections_of(replace(own.inspection, words=None))),
        Chapter(
            _("Other settings"), sections_of(own.alpha, own.kept, own.prior, own.cleaning, own.loss_curve)
        ),
        _reproduction(command, profile.seed, notes),
    ]
    subtitle = _(
        "{data} · {n:,} rows · {model} · {method}",
        data=file_name(profile.data),
        n=profile.rows,
        model=model_title(own.model),
        method=method(design),
    )
    title = _("Predicting {target}", target=quoted(profile.target))
    chapters = [chapter for chapter in chapters if chapter.sections]
    return Document(title, subtitle, chapters, verdict(dossier, test), headlines(dossier))


def inspection_document(inspection: Inspection, command: str, notes: Sequence[str] = ()) -> Document:
    profile = inspection.profile
    chapters = [Chapter(_("The data"), sections_of(inspection)), _reproduction(command, profile.seed, notes)]
    return Document(_("Is this data fit for the model?"), file_name(profile.data), chapters)


def comparison_document(comparison: Comparison, command: str, notes: Sequence[str] = ()) -> Document:
    seed, names = comparison.data_sets[0].design.seed, [file_name(own.data) for own in comparison.data_sets]
    chapters = [Chapter(_("How good it is"), sections_of(comparison)), _reproduction(command, seed, notes)]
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
