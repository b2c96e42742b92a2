"""The list of example data sets."""

from collections.abc import Iterable

from tallybayes.data.examples import Example
from tallybayes.messages import _
from tallybayes.report.blocks import Lines, Section
from tallybayes.workflows.reading import count_of_classes


def examples_section(examples: Iterable[Example]) -> Section:
    lines = []
    for example in examples:
        target = count_of_classes(example.classes) if example.classes else _("a continuous target")
        size = _(
            "{rows:,} rows x {columns:,}, {target}", rows=example.rows, columns=example.columns, target=target
        )
        download = "" if example.bundled else _("; downloaded at first use")
        lines += [
            f"example:{example.name}  ({size}{download})",
            f"    {example.about}",
            f"    {example.credit}",
        ]
    return Section("", [Lines(lines)])
