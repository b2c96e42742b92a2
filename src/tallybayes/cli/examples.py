"""tallybayes examples"""

from tallybayes.cli.options import Json
from tallybayes.report.terminal import print_json, print_sections


def examples(json: Json = False) -> None:
    """List the example data sets, which any command takes as example:NAME."""
    from tallybayes.data.examples import list_examples
    from tallybayes.report.views.examples import examples_section

    names = ("name", "rows", "columns", "classes", "about", "credit", "bundled")
    if json:
        print_json([{name: getattr(example, name) for name in names} for example in list_examples()])
    else:
        print_sections([examples_section(list_examples())])
