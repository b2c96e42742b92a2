"""Writing a result's page and figures to files."""

import errno
import os
from collections.abc import Sequence
from pathlib import Path

from tallybayes.data.write.atomic import replacing
from tallybayes.data.write.output import refuse_input
from tallybayes.errors import OptionError
from tallybayes.messages import Message, Setting
from tallybayes.report.blocks import Document
from tallybayes.workflows.monitor import Monitor


def check_destinations(path: Path | None, figures: Path | None, inputs: Sequence[Path] = ()) -> None:
    """Refuse what could not be written, before any work is done."""
    if path is not None:
        refuse_input(path, inputs)
        if path.suffix.lower() not in (".html", ".htm", ".docx"):
            raise OptionError(
                "{path} must end in .html or .docx. For a PDF, print either of those.", path=path
            )
        if not path.absolute().parent.is_dir():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path.parent))
    if figures is not None and figures.is_file():
        raise OptionError(
            "{option} names a folder, and {path} is a file.", option=Setting("figures"), path=figures
        )


def _content(document: Document, path: Path) -> bytes:
    if path.suffix.lower() == ".docx":
        from tallybayes.report.word import word_file

        return word_file(document)
    from tallybayes.report.page import page

    return page(document).encode()


def publish(
    document: Document, path: Path | None, figures: Path | None = None, monitor: Monitor | None = None
) -> None:
    """Write the page, as HTML or for Word, and every chart as PNG and SVG into the folder `figures`."""
    from tallybayes.report.drawing import write_chart

    monitor = monitor or Monitor()
    if path is not None:
        monitor.step(Message("Drawing the page"))
        content = _content(document, path)
        with replacing(path) as file:
            file.write(content)
        monitor.notice(Message("Wrote {path}.", path=path))
    if figures is not None:
        monitor.step(Message("Writing the figures"))
        figures.mkdir(parents=True, exist_ok=True)
        for chart in document.charts:
            monitor.check()
            write_chart(chart, figures)
        monitor.notice(Message("Wrote {path}.", path=figures))
