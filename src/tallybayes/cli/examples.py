"""tallybayes examples"""

from tallybayes.cli.options import Json
from tallybayes.cli.terminal import print_json, say


def examples(json: Json = False) -> None:
    """List the example data sets, which any command takes as example:NAME."""
    from tallybayes.data.examples import list_examples

    names = ("name", "rows", "columns", "classes", "about", "credit", "bundled")
    if json:
        print_json([{name: getattr(example, name) for name in names} for example in list_examples()])
        return
    for example in list_examples():
        target = f"{example.classes} classes" if example.classes else "a continuous target"
        download = "" if example.bundled else "; downloaded at first use"
        say(f"example:{example.name}  ({example.rows:,} rows x {example.columns:,}, {target}{download})")
        say(f"    {example.about}")
        say(f"    {example.credit}")
