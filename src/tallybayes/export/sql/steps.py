"""Named values, laid out as a chain of SELECTs in which each comes after those that it reads."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlglot import exp

from tallybayes.export.limits import check_size
from tallybayes.export.sql.engine import MOST_JOINS, Engine, Expression
from tallybayes.messages import Message

LONGEST_NAME = 50
"""In bytes. PostgreSQL cuts a name at 63."""
CARRIED = 400
"""Up to this many columns, a step passes all on with a star. Beyond it, it names those still needed."""


class Definition(NamedTuple):
    formula: Expression
    step: int
    reads: set[str]
    joins: list[str]


class Lookup(NamedTuple):
    """A table of literals, whose first column is the line's number."""

    values: exp.Values
    columns: list[str]
    line: Expression


def column(name: str, table: str = "") -> exp.Column:
    return exp.Column(this=identifier(name), table=identifier(table) if table else None)


def identifier(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=True)


class Steps:
    """The values of one query. Step 0 reads the user's table."""

    def __init__(self, engine: Engine, reserved: Iterable[str]) -> None:
        self.engine = engine
        self.definitions: dict[str, Definition] = {}
        self.lookups: dict[str, Lookup] = {}
        self._taken, self._uses = {name.casefold() for name in reserved}, Counter[str]()
        self._shared: dict[str, str] = {}
        self._joins: dict[int, set[str]] = {}

    def new_name(self, hint: str) -> str:
        """A name like the hint that no other has, in any letter case."""
        stem = re.sub(r"\W+", "_", hint).strip("_").encode()[:LONGEST_NAME].decode(errors="ignore") or "value"
        name = stem
        while name.casefold() in self._taken:
            self._uses[stem] += 1
            name = f"{stem}_{self._uses[stem] + 1}"
        self._taken.add(name.casefold())
        return name

    def shared_name(self, hint: str) -> str:
        """As `new_name`, but the same for the same hint. For the columns of lookup tables."""
        if hint not in self._shared:
            self._shared[hint] = self.new_name(hint)
        return self._shared[hint]

    def define(self, hint: str, formula: Expression, reads_table: bool = False) -> exp.Column:
        """Give a formula a column, in the first step that has what it reads and room for its joins."""
        name, step = self.new_name(hint), 0
        columns = [] if reads_table else list(formula.find_all(exp.Column))
        joins = list(dict.fromkeys(one.table for one in columns if one.table))
        columns += [one for join in joins for one in self.lookups[join].line.find_all(exp.Column)]
        reads = {one.name for one in columns if not one.table}
        if not reads_table:
            step = 1 + max((self.definitions[one].step for one in reads), default=0)
            while len(self._joins.setdefault(step, set()).union(joins)) > max(MOST_JOINS, len(joins)):
                step += 1
            self._joins[step].update(joins)
        self.definitions[name] = Definition(formula, step, reads, joins)
        return column(name)

    def last_steps(self, results: Iterable[Expression]) -> dict[str, float]:
        """For each value that the results need, the last step that reads it."""
        last: dict[str, float] = {c.name: math.inf for one in results for c in one.find_all(exp.Column)}
        for name, definition in reversed(self.definitions.items()):
            for read in definition.reads if name in last else ():
                last[read] = max(last.get(read, 0), definition.step)
        return last

    def tables(self, results: Sequence[Expression], source: exp.Select, kept: list[str]) -> list[exp.CTE]:
        """The WITH clause. `source` reads the user's table, and its columns `kept` reach the last step."""
        last, by_step = self.last_steps(results), dict[int, dict[str, Definition]]({0: {}})
        for name, definition in self.definitions.items():
            if name in last:
                by_step.setdefault(definition.step, {})[name] = definition
        joined = dict.fromkeys(join for name in last for join in self.definitions[name].joins)
        tables = [self._values(name) for name in self.lookups if name in joined]
        present, before = kept, ""
        for number, (step, defined) in enumerate(sorted(by_step.items())):
            select = source
            if step:
                select = exp.Select().from_(exp.Table(this=identifier(before)), copy=False)
                joins = dict.fromkeys(join for definition in defined.values() for join in definition.joins)
                if len(present) + len(defined) <= CARRIED:
                    select.append(
                        "expressions",
                        exp.Column(this=exp.Star(), table=identifier(before)) if joins else exp.Star(),
                    )
                else:
                    present = [name for name in present if last.get(name, math.inf) > step]
                    select.set("expressions", list(map(column, present)))
                select.set("joins", list(map(self._join, joins)))
            for name, definition in defined.items():
                select.append("expressions", exp.Alias(this=definition.formula, alias=identifier(name)))
            present, before = [*present, *defined], self.new_name(f"step {number}" if step else "inputs")
            check_size(self.engine.name, Message("columns"), len(present), self.engine.most_columns)
            tables.append(
                _named(before, select.offset(0, copy=False) if self.engine.merges_steps else select)
            )
        return tables

    def _values(self, name: str) -> exp.CTE:
        values, columns, _ = self.lookups[name]
        if self.engine.name == "sqlite":  # It names the columns of VALUES only in a WITH clause.
            return _named(name, values, columns)
        values.set("alias", exp.TableAlias(this=identifier("lines"), columns=list(map(identifier, columns))))
        return _named(name, exp.select("*").from_(values, copy=False))

    def _join(self, name: str) -> exp.Join:
        lookup = self.lookups[name]
        on = exp.EQ(this=column(lookup.columns[0], name), expression=lookup.line)
        return exp.Join(this=exp.Table(this=identifier(name)), on=on, side="LEFT")


def _named(name: str, query: Expression, columns: Sequence[str] = ()) -> exp.CTE:
    return exp.CTE(
        this=query, alias=exp.TableAlias(this=identifier(name), columns=list(map(identifier, columns)))
    )
