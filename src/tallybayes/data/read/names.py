from tallybayes.data.schema import Column, Schema


def single_columns(schema: Schema) -> list[Column]:
    return list(schema.single_columns)
