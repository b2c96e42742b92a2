"""tallybayes merge"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tallybayes.errors import OptionError


def merge(
    model_files: Annotated[list[Path], Argument(metavar="MODEL", help="Two or more .tally files.")],
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The .tally file to write.")],
) -> None:
    """Add up models that were trained on different rows."""
    from tallybayes.cli import saving
    from tallybayes.cli.running import working
    from tallybayes.storage.file import load_model
    from tallybayes.training import incremental

    if len({path.resolve() for path in model_files}) < max(len(model_files), 2):
        raise OptionError("Name two or more models, each once.")
    saving.check_destination(output)
    with saving.locked(output), working("Merging", None):
        saving.save(incremental.merge([load_model(path) for path in model_files]), output)
