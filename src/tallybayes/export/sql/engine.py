"""What differs between databases, beyond what SQLGlot takes care of."""

from __future__ import annotations

import math
from decimal import Decimal

import numpy as np
from sqlglot import Dialect, exp, parse_one
from sqlglot.dialects import Dialects

from tallybayes.errors import ModelError, OptionError
from tallybayes.export.graph import SKIP
from tallybayes.export.inputs import Input
from tallybayes.messages import Setting

Expression = exp.Expr

MOST_COLUMNS = {"duckdb": 20_000, "sqlite": 2_000, "postgres": 1_600}
"""In one SELECT. DuckDB has no limit, but plans a wider query slowly. Elsewhere it is Oracle's 1,000."""
MOST_JOINS = 50
"""In one SELECT. MySQL joins 61 tables, and SQLite 64."""

_SECONDS = {
    "duckdb": "EPOCH(CAST(x AS TIMESTAMP))",
    "postgres": "DATE_PART('epoch', CAST(x AS TIMESTAMP))",
    "sqlite": "ROUND((JULIANDAY(x) - 2440587.5) * 86400000) / 1000",
    "mysql": "TIMESTAMPDIFF(SECOND, '1970-01-01', x)",
}
_WITHOUT_SECONDS = ("dremio", "drill", "druid", "oracle", "solr", "teradata")
"""SQLGlot has no difference of two times for these."""


class Engine:
    """One dialect."""

    def __init__(self, dialect: str) -> None:
        name = {"postgresql": "postgres", "mssql": "tsql", "sqlserver": "tsql"}.get(
            dialect.lower(), dialect.lower()
        )
        if name not in (names := sorted(one.value for one in Dialects if one.value)):
            raise OptionError(
                "{dialect!r} is not a dialect. Set {option} to one of: {names}.",
                dialect=dialect,
                option=Setting("dialect"),
                names=", ".join(names),
            )
        self.name, self.dialect = name, Dialect.get_or_raise(name)
        self.most_columns = MOST_COLUMNS.get(name, 1_000)
        self.has_arrays = name in ("duckdb", "postgres")
        self.has_row_values = name in ("duckdb", "postgres", "bigquery")
        """Whether one column can hold a whole row of the user's table."""
        self.merges_steps = name in ("sqlite", "postgres")
        """Whether, unless an OFFSET stops it, it copies a column's formula into every use of that column."""

    def number(self, value: float) -> Expression:
        """A literal. Most databases take 0.1 for an exact decimal, and 0.1e0 for a double."""
        if isinstance(value, int) and value == SKIP:
            return exp.Null()
        text = repr(value)
        if isinstance(value, float) and "e" not in text and self.name not in ("sqlite", "postgres"):
            text = text.removesuffix(".0") + "e0"
        return exp.Literal(this=text, is_string=False)

    def edge(self, value: float) -> Expression:
        """A literal that must be exact to the last bit. SQLite rounds twice, so a close call gets more digits."""
        if self.name == "sqlite" and abs(Decimal(repr(value)) - Decimal(value)) > 0.49 * math.ulp(value):
            return exp.Literal(this=f"{value:.17e}", is_string=False)
        return self.number(value)

    def literal(self, value: object) -> Expression:
        """A category's value, or a class."""
        if isinstance(value, str) and self.name in ("tsql", "fabric") and not value.isascii():
            return exp.National(this=value)
        return self.number(value) if isinstance(value, float) else exp.convert(value)

    def double(self, x: Expression) -> Expression:
        """A choice among literals as a double. PostgreSQL would go on in its slow exact decimals."""
        return exp.Cast(this=x, to=exp.DataType.build("double")) if self.name == "postgres" else x

    def item(self, numbers: np.ndarray, index: Expression) -> Expression:
        """One of an array's numbers, counting from 1."""
        kind = "double" if numbers.dtype.kind == "f" else "int"
        listed = ", ".join("NULL" if one == SKIP else repr(one) for one in numbers.tolist())
        text = f"{{{listed}}}" if self.name == "postgres" else f"[{listed}]"
        array = exp.Cast(this=exp.Literal.string(text), to=exp.DataType.build(f"array<{kind}>"))
        return exp.Bracket(this=exp.Paren(this=array), expressions=[index], offset=1)

    def extreme(self, function: type[exp.Func], args: list[Expression]) -> Expression:
        """GREATEST or LEAST of numbers that are never NULL."""
        if self.name == "sqlite":
            return exp.Anonymous(this="MAX" if function is exp.Greatest else "MIN", expressions=args)
        return function(
            this=args[0], expressions=args[1:], ignore_nulls=self.dialect.LEAST_GREATEST_IGNORES_NULLS
        )

    def squared(self, x: Expression) -> Expression:
        """PostgreSQL raises an error where a square underflows, as that of 1e-200 does if its mean is 0."""
        if self.name == "postgres" and isinstance(x, exp.Column):
            x = self.extreme(exp.Greatest, [exp.Abs(this=x), self.number(1e-100)])
        return exp.Anonymous(this="POWER", expressions=[x, self.number(2)])

    def divided(self, a: Expression, b: Expression) -> Expression:
        return exp.Div(
            this=a, expression=b, typed=self.dialect.TYPED_DIVISION, safe=self.dialect.SAFE_DIVISION
        )

    def same(self, a: Expression, b: Expression) -> Expression:
        """That two cells are equal, or both NULL."""
        if self.name in ("exasol", "oracle", "teradata", "tsql", "fabric"):
            return exp.paren(a.eq(b).or_(a.is_(exp.null()).and_(b.is_(exp.null()))))
        return exp.NullSafeEQ(this=a, expression=b)

    def read(self, source: Input, cell: Expression, has_spaces: bool) -> Expression:
        """A cell of the user's table as a double, or as a text that is empty if it is missing.

        `has_spaces` says that a known value has several words, so that the spaces between words matter.
        """
        read = self.name
        if source.type == "text":
            text = "TEXT" if self.name in MOST_COLUMNS else "VARCHAR(4000)"
            formula, read = f"COALESCE(TRIM(CAST(x AS {text})), '')", ""
            if has_spaces:
                formula = f"REPLACE(REPLACE({formula}, '  ', ' '), '  ', ' ')"
        elif source.type == "date":
            if self.name in _WITHOUT_SECONDS:
                raise ModelError(
                    "{name} is a date, which cannot be written for {dialect}. Train with it as a number of days.",
                    name=source.name,
                    dialect=self.name,
                )
            if self.name in _SECONDS:
                seconds = parse_one(_SECONDS[self.name], read=self.name)
            else:
                epoch, moment = (
                    exp.cast(one, "datetime") for one in (exp.convert("1970-01-01"), exp.column("x"))
                )
                seconds = exp.DateDiff(this=moment, expression=epoch, unit=exp.var("SECOND"))
            return self.divided(_filled_in(seconds, cell), self.number(86400.0))
        elif self.name == "sqlite":  # Its CAST makes 0 of a text that is no number, such as an empty one.
            formula = "CASE WHEN x = CAST(x AS REAL) THEN CAST(x AS REAL) END"
        elif self.name in ("duckdb", "postgres"):
            formula = "NULLIF(CAST(x AS DOUBLE PRECISION), 'NaN')"
        else:
            formula, read = "CAST(x AS DOUBLE)", ""
        return _filled_in(parse_one(formula, read=read), cell)


def _filled_in(formula: Expression, cell: Expression) -> Expression:
    return formula.transform(lambda node: cell.copy() if isinstance(node, exp.Column) else node)
