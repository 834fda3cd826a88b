"""Filters that are a name, or `not` and a name."""

from collections.abc import Mapping

reserved = {"not": "NOT"}


def parse(expression: str, values: Mapping[str, object], _devicetree: object) -> bool:
    name = expression.removeprefix("not ")
    return bool(values.get(name)) == (name == expression)
