"""One row that the user types, as pairs of a column's name and a value."""

from collections.abc import Iterable, Mapping

from tallybayes.data import arrow
from tallybayes.data.names import check_width, find_column
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredTable, memory_pieces
from tallybayes.data.read.tables import table_source
from tallybayes.data.schema import Schema
from tallybayes.data.source import Source
from tallybayes.errors import OptionError
from tallybayes.messages import Message


def typed_source(
    pairs: Mapping[str, str] | Iterable[tuple[str, str]], schema: Schema, options: ReadOptions | None = None
) -> Source:
    """The row, read as a file's row would be. A column that is not given is missing.

    A mistyped name or a value that its column cannot hold is refused here, before any batch is asked for.

    >>> from tallybayes.data.read.files import open_data
    >>> typed_source({"Petal Length": "1,5"}, open_data("example:iris").schema).read(0).numeric.tolist()
    [[nan, nan, 1.5, nan]]
    """
    check_width(schema.n_columns)
    names = [column.name for column in schema.single_columns]
    target = [schema.target.name] if schema.target and schema.target.name not in ("", *names) else []
    names, cells = names + target, dict[int, str]()
    for name, value in pairs.items() if isinstance(pairs, Mapping) else pairs:
        if (place := find_column(name, names, "")) in cells:
            raise OptionError("The column {name!r} is given twice. Give it one value.", name=names[place])
        cells[place] = value
    names = names[: max(schema.n_columns, max(cells, default=0) + 1)]
    table = arrow.table_of([arrow.texts([cells.get(place, "")]) for place in range(len(names))])
    row = StoredTable(Message("the typed row"), names, memory_pieces(table))
    source = table_source([row], row.name, options or ReadOptions(), schema, labelled=False, keep=True)
    source.read(0)
    return source
