"""The whole SELECT: what it expects, its steps, and its result beside the table's own columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap

import numpy as np
from sqlglot import exp

from tallybayes.errors import ModelError, OptionError
from tallybayes.export.expectations import expectation, quoted
from tallybayes.export.formulas import AVERAGE, Formulas
from tallybayes.export.graph import Node, constant, finite, walk
from tallybayes.export.inputs import Input
from tallybayes.export.limits import check_exportable, check_size
from tallybayes.export.sql.engine import Engine, Expression
from tallybayes.export.sql.expressions import Translator
from tallybayes.export.sql.steps import Steps, column, identifier
from tallybayes.messages import Message, Setting, _
from tallybayes.scoring.description import Description

MOST_TABLES, MOST_NUMBERS = 5_000, 3_000_000
WIDTH = 110
LONGEST_IN_POSTGRES = 63


def sql_of(description: Description, dialect: str, table: str, contributions: bool) -> str:
    """One SELECT that scores the rows of a table, whose name may have a schema's before a dot."""
    engine, path = Engine(dialect), table.split(".")
    if not all(path) or len(path) > 3:
        raise OptionError(
            "{table!r} is no name for a table. Say {fix}.", table=table, fix=Setting("table", "applicants")
        )
    description = check_exportable(description, engine.name, engine.most_columns, MOST_TABLES, MOST_NUMBERS)
    formulas, classes = Formulas(description), description.classes
    best, probabilities, points = formulas.outputs
    added = [
        ([f"p_{label}" for label in classes], probabilities),
        *([(["points"], points)] if points else []),
    ]
    added += _contributions(formulas) if contributions else []
    nodes = list(walk([best, *(node for _names, node in added)]))
    if contributions:
        remedy = Message("Export without {option}.", option=Setting("contributions", True))
        n_numbers = sum(node.data.size for node in nodes if node.op == "lookup")
        check_size(engine.name, Message("numbers"), n_numbers, MOST_NUMBERS, remedy)
        check_size(
            engine.name,
            Message("columns"),
            sum(node.width for _names, node in added),
            engine.most_columns,
            remedy,
        )

    steps = Steps(engine, path)
    alias = steps.new_name("source row")
    while any(alias == one.name.lower() for one in description.schema.columns):
        alias = steps.new_name("source row")
    translator = Translator(engine, steps, alias, [best, *(node for _names, node in added)])
    results = [("predicted", translator.by_argmax(best, classes))]
    for names, node in added:
        scalars = translator.scalars(node) if node is probabilities else translator.columns(node)
        results += zip(names, map(translator.sql, scalars), strict=True)

    needed = steps.last_steps(formula for _name, formula in results)
    inputs = [source for name, source in translator.inputs.items() if name in needed]
    _check_names(engine, [source.name for source in inputs], [name for name, _formula in results])
    check_size(
        engine.name, Message("columns"), description.schema.n_columns + len(results), engine.most_columns
    )
    source = exp.Table(**dict(zip(("this", "db", "catalog"), map(identifier, path[::-1]), strict=False)))
    source.set("alias", exp.TableAlias(this=identifier(alias)))
    query = _select(engine, steps, source, inputs, results)
    text = query.sql(engine.dialect, pretty=True, max_text_width=WIDTH, copy=False)
    if "\0" in text:
        raise ModelError(
            "A name or a value holds the character NUL, which SQL cannot. Remove it, and train again."
        )
    values = {node.args[0].data.place: node.data.known for node in nodes if node.op == "code"}
    lines = _header(engine, table, [(one, values.get(one.place, ())) for one in inputs], points is not None)
    return "".join(f"-- {line}".rstrip() + "\n" for line in lines) + text + "\n"


def _contributions(formulas: Formulas) -> Iterator[tuple[list[str], Node]]:
    """The bias and each column's share: in points, in log odds of the second of two classes, or for each class."""
    description, classes = formulas.description, formulas.classes
    names = description.schema.names
    stem, start = (
        ("points", description.points.start) if description.points else ("c", finite(description.bias))
    )
    shares = formulas.contributions().items()
    for name, node in [("base", constant(start))] + [
        ("average" if at == AVERAGE else f"{stem}_{names[at]}", node) for at, node in shares
    ]:
        if description.points:
            yield [name], node.named(name)
        elif len(classes) == 2:
            yield [name], (node @ np.array([[-1], [1]])).named(name)
        else:
            yield [f"{name}_{label}" for label in classes], node.named(name, classes)


def _select(
    engine: Engine,
    steps: Steps,
    source: exp.Table,
    inputs: list[Input],
    results: list[tuple[str, Expression]],
) -> exp.Select:
    """The result has all of the table's columns, though their names are not known, and none of the steps'.

    Where a column can hold a row, the steps carry each row along. Elsewhere they score each distinct
    combination of inputs, which is then joined to the table.
    """
    alias, first = source.alias, exp.Select().from_(source.copy())
    if engine.has_row_values:
        keys = {alias: column(alias)}
    else:
        keys = {steps.new_name(f"{one.name} key"): column(one.name, alias) for one in inputs}
        first.set("distinct", exp.Distinct())
    first.set("expressions", [exp.Alias(this=key, alias=identifier(name)) for name, key in keys.items()])
    tables = steps.tables([formula for _name, formula in results], first, list(keys))
    last = tables[-1].alias
    if engine.has_row_values:
        row = exp.Paren(this=column(alias)) if engine.name == "postgres" else column(alias)
        query = exp.Select(expressions=[exp.Dot(this=row, expression=exp.Star())])
        query.from_(exp.Table(this=identifier(last)), copy=False)
    else:
        query = exp.Select(expressions=[exp.Column(this=exp.Star(), table=identifier(alias))]).from_(source)
        for _name, formula in results:
            for one in formula.find_all(exp.Column):
                one.set("table", identifier(last))
        if keys:
            on = _all_of([engine.same(key.copy(), column(name, last)) for name, key in keys.items()])
            query.append("joins", exp.Join(this=exp.Table(this=identifier(last)), on=on, side="LEFT"))
    for name, formula in results:
        query.append("expressions", exp.Alias(this=formula, alias=identifier(name)))
    for table in tables if keys else ():
        query.with_(table.args["alias"], table.this, copy=False)
    return query


def _all_of(tests: list[Expression]) -> Expression:
    """The tests joined by AND, in groups that keep the expression shallow."""
    if len(tests) > 100:
        tests = [exp.paren(_all_of(tests[at : at + 100]), copy=False) for at in range(0, len(tests), 100)]
    return exp.and_(*tests, copy=False)


def _check_names(engine: Engine, *groups: Iterable[str]) -> None:
    """Refuse names that the database would take for one."""
    for names in map(list, groups):
        if engine.name == "postgres":
            keys: list[object] = [name.encode()[:LONGEST_IN_POSTGRES] for name in names]
        else:
            keys = [name.encode().lower() for name in names]
        counts = Counter(keys)
        if alike := [name for name, key in zip(names, keys, strict=True) if counts[key] > 1 or not name]:
            raise ModelError(
                "{dialect} cannot tell apart the names {names}. Rename a column or a class, and train again.",
                dialect=engine.name,
                names=", ".join(map(quoted, alike[:4])),
            )


def _header(
    engine: Engine, table: str, inputs: list[tuple[Input, Sequence[str]]], has_points: bool
) -> Iterator[str]:
    yield _("A tallybayes model, written for {dialect}.", dialect=engine.name)
    yield _(
        "It gives each row of {table}, its predicted class, and each class's probability.",
        table=quoted(table),
    )
    if has_points:
        yield _("The column points is the scorecard's total.")
    yield ""
    yield _("It reads these columns:")
    for source, values in inputs:
        said = f"{quoted(source.name)}: {expectation(source, values)}"
        yield from wrap(said, WIDTH, initial_indent="  ", subsequent_indent="      ", break_on_hyphens=False)
    yield ""
    yield _("NULL is a missing cell, and so is a text that is empty or a marker such as NA or ?.")
    yield _(
        "Any other text is a value that the model has not seen. Letter case counts, and outer spaces do not."
    )
    if engine.name == "sqlite" and any(source.type == "date" for source, _values in inputs):
        yield _("A date is a text such as 2024-03-04 or 2024-03-04 15:30:00.")
    yield ""
    yield _(
        "The steps number each cell's range or value (0 is missing), look up scores, and add them up by class."
    )
    yield _(
        "A class's probability is exp(its score), over the sum of those. With two classes, tables hold log odds."
    )
    if engine.name == "postgres":
        yield _("Run SET jit = off first: compiling this query takes longer than it saves.")
