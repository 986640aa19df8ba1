"""From queries to DataFrames."""
from typing import Any, Iterable, Mapping, Sequence

import pandas
from google.protobuf.message import Message

from clharvest.v1.query_pb2 import Filter, Order, QueryRequest, RowBatch

Cell = int | float | str | bytes | None
#: A column, one of = != < <= > >= ~ (contains), and a value or None.
Condition = tuple[str, str, Cell | Sequence[Cell]]

OPERATORS = {
    "=": Filter.EQUAL,
    "==": Filter.EQUAL,
    "!=": Filter.NOT_EQUAL,
    "<": Filter.LESS,
    "<=": Filter.LESS_OR_EQUAL,
    ">": Filter.GREATER,
    ">=": Filter.GREATER_OR_EQUAL,
    "~": Filter.CONTAINS,
}
NULL_TESTS = {"=": Filter.IS_NULL, "==": Filter.IS_NULL, "!=": Filter.IS_NOT_NULL}


def as_list(values: Any) -> list[Any]:
    """Takes one thing for a list of one."""
    single = isinstance(values, (str, bytes)) or not isinstance(values, Iterable)
    return [values] if single else list(values)


def listed(values: Any) -> list[Any]:
    """Also splits a string at the commas outside parentheses, as the CLI does."""
    if not isinstance(values, str):
        return as_list(values)
    parts = [""]
    for part in values.split(","):
        if parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += "," + part
        else:
            parts.append(part)
    return [part.strip() for part in parts[1:]]


def filter_of(condition: Condition) -> Filter:
    column, operator, value = condition
    known = NULL_TESTS if value is None else OPERATORS
    if operator not in known:
        raise ValueError(f"{column}: the operator must be one of {' '.join(known)}")
    values = [] if value is None else as_list(value)
    texts = [str(int(v) if isinstance(v, bool) else v) for v in values]
    return Filter(column=column, operator=known[operator], values=texts)


def query_of(
    table: str,
    columns: Sequence[str],
    where: Iterable[Condition],
    order_by: Sequence[str],
    limit: int | None,
    equal: Mapping[str, Any],
) -> QueryRequest:
    conditions = [*where, *((column, "=", value) for column, value in equal.items())]
    return QueryRequest(
        table=table,
        columns=as_list(columns),
        filters=[filter_of(condition) for condition in conditions],
        order_by=[
            Order(column=key.removeprefix("-"), descending=key.startswith("-"))
            for key in as_list(order_by)
        ],
        limit=limit,
    )


def array_of(cells: list[Cell], declared: str) -> Any:
    """The cells decide the type; if all are NULL, the declared one does."""
    kinds = {type(cell) for cell in cells if cell is not None}
    kinds = kinds or {{"INTEGER": int, "REAL": float, "TEXT": str}.get(declared, bytes)}
    if kinds == {int} and declared != "REAL":
        return pandas.array(cells, dtype="Int64")
    if kinds <= {int, float}:
        return pandas.array(cells, dtype="Float64")
    return pandas.array(cells, dtype="string" if kinds == {str} else object)


def frame_of_columns(
    names: Sequence[str], types: Sequence[str], columns: Sequence[list[Cell]]
) -> pandas.DataFrame:
    # By position, since a statement may give two columns one name.
    frame = pandas.DataFrame(dict(enumerate(map(array_of, columns, types))))
    frame.columns = list(names)
    return frame


def frame_of(batches: Iterable[RowBatch]) -> pandas.DataFrame:
    head = RowBatch()
    columns: list[list[Cell]] = []
    for batch in batches:
        if batch.columns:
            head = batch
            columns = [[] for _ in batch.columns]
        for row in batch.rows:
            for column, value in zip(columns, row.values):
                kind = value.WhichOneof("kind")
                column.append(None if kind is None else getattr(value, kind))
    return frame_of_columns(head.columns, head.types, columns)


def frame_of_messages(kind: type[Message], messages: Iterable[Any]) -> pandas.DataFrame:
    """A column for each field. An enum is its name; what is unset is NULL."""
    fields = kind.DESCRIPTOR.fields
    columns: list[list[Cell]] = [[] for _ in fields]
    for message in messages:
        given = {field.name: value for field, value in message.ListFields()}
        for column, field in zip(columns, fields):
            value = given.get(field.name)
            if field.enum_type and value is not None:
                value = field.enum_type.values_by_number[value].name
            column.append(int(value) if isinstance(value, bool) else value)
    types = [
        "TEXT" if field.enum_type or field.type == field.TYPE_STRING
        else "REAL" if field.type == field.TYPE_DOUBLE
        else "INTEGER"
        for field in fields
    ]
    return frame_of_columns([field.name for field in fields], types, columns)
