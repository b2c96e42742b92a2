"""tallybayes app"""

from typing import Annotated

from typer import Argument, Context, Option


def app(
    context: Context,
    file: Annotated[
        str | None, Argument(metavar="[DATA | MODEL]", help="A file or example:NAME to start with.")
    ] = None,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="By default, any free one.", show_default=False)
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open a page in the browser that trains, explains and predicts without commands."""
    from tallybayes.app.server import serve

    serve(file, port, context.params["lang"], open_browser=not no_browser)
