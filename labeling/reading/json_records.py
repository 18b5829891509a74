"""Pushed JSON: one record or a list of them. Every sensor's request passes through here, so it loads no polars."""

import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from labeling.reading import limits
from labeling.reading.batch import Batch, quoted, valid_batch
from labeling.reading.clock import Clock, from_epoch
from labeling.reading.names import RESULT_NAMES, Names, listed, name_key
from labeling.reading.numbers import Notation, is_missing, is_number
from models_engine.errors import InputError

_NUMBERS = Notation()
_START = re.compile(
    r"\ufeff?\s*+(?:(?:```|//|/\*|#)[^\r\n]*+\s*+)*+"
    r"""(\{(?=\s*(?:["'}]|\w+:|$))|\[(?=\s*(?:[\[\]{]|$)))"""
)
_NEXT_OBJECT = re.compile(r"\}[ \t]*+[\r\n]\s*+\{")


def read_json(body: bytes, features: Sequence[str], zone: tzinfo, ignore: Collection[str] = ()) -> Batch:
    """Read a request's records. Values named in `ignore` are left out; any other unknown name rejects its row."""
    if len(body) > 10_000:
        # Counting takes far less time and memory than parsing.
        check_size(body.count(b"{") // 2, features)
    if len(body) > limits.VALUES_PER_REQUEST and body.count(b",") > 1.1 * limits.VALUES_PER_REQUEST:
        raise InputError(f"A request may hold at most {limits.VALUES_PER_REQUEST:,} values; send them in parts.")
    if not ignore:
        try:
            return _read_flawless(body, tuple(features), zone)
        except (msgspec.DecodeError, ValueError):
            pass  # Reading row by row finds the fault and keeps the other rows.
    document = parse_json(body)
    records = document if isinstance(document, list) else [document]
    check_size(len(records), features)
    return read_objects(enumerate(records, 1), features, zone, ignore, {})


def check_size(rows: int, features: Sequence[str]) -> None:
    if rows > limits.ROWS_PER_REQUEST:
        raise InputError(f"A request may hold at most {limits.ROWS_PER_REQUEST:,} rows; send them in parts.")
    if rows * len(features) > limits.VALUES_PER_REQUEST:
        raise InputError(
            f"A request may hold at most {limits.VALUES_PER_REQUEST:,} values (rows × features); send them in parts."
        )


def parse_json(text: bytes | str) -> Any:
    """Unlike msgspec, this takes the NaN and Infinity that many programs write."""
    try:
        return json.loads(text)
    except RecursionError:
        raise InputError("The JSON is nested too deeply; a list of records needs three levels.") from None
    except ValueError as error:
        raise InputError(f"This is not valid JSON: {error}.") from None


def is_json(start: str) -> bool:
    """Also where a comment or a code fence comes first, so that the parser can say what is wrong."""
    return _START.match(start) is not None


def is_json_lines(start: str) -> bool:
    """Within one JSON document, a line that ends an object is never followed by one that begins an object."""
    opening = _START.match(start)
    return opening is not None and opening[1] == "{" and _NEXT_OBJECT.search(start) is not None


def json_lines(lines: Iterable[str | bytes], first: int, errors: dict[int, str]) -> Iterator[tuple[int, Any]]:
    for row, line in enumerate(lines, first):
        try:
            if line.strip():
                yield row, parse_json(line)
        except InputError as error:
            errors[row] = str(error)


@lru_cache(maxsize=1024)
def _decoder(features: tuple[str, ...]) -> msgspec.json.Decoder[Any]:
    names = {f"f{index}": name for index, name in enumerate(features)}
    fields: list[Any] = [(field, float | None, None) for field in names]
    values = msgspec.defstruct("Values", fields, rename=names, forbid_unknown_fields=True, gc=False)
    fields = [("time", str), ("values", values), ("label", str | None, None)]
    record: Any = msgspec.defstruct("Record", fields, forbid_unknown_fields=True, gc=False)
    return msgspec.json.Decoder(record | list[record])


def _read_flawless(body: bytes, features: tuple[str, ...], zone: tzinfo) -> Batch:
    document = _decoder(features).decode(body)
    records = document if isinstance(document, list) else [document]
    count, clock = len(records), Clock(zone)
    check_size(count, features)
    times = np.array([clock.instant(datetime.fromisoformat(record.time)) for record in records], np.int64)
    cells = chain.from_iterable([msgspec.structs.astuple(record.values) for record in records])
    values = np.fromiter(cells, np.float64, count * len(features)).reshape(count, len(features))
    labels = [record.label or "" for record in records]
    return valid_batch(features, np.arange(1, count + 1), times, values, labels if any(labels) else None, {})


def read_objects(
    records: Iterable[tuple[int, object]],
    features: Sequence[str],
    zone: tzinfo,
    ignore: Collection[str],
    errors: dict[int, str],
) -> Batch:
    """Read numbered records one by one, adding to the `errors` of rows that could not even be parsed."""
    clock, names, ignored = Clock(zone), Names(features), set(map(name_key, ignore))
    rows, times, table, labels = [], [], [], []
    for row, record in records:
        try:
            time, label, named = _parts(record)
            instant = clock.instant(_moment(time))
            values: dict[int, float] = {}
            for name, value in named.items():
                if ignored and name_key(name) in ignored:
                    continue
                if (index := names.find(name)) is None:
                    raise InputError(f"{quoted(name)} is not a feature of this stream, which has {listed(features)}.")
                if index in values:
                    raise InputError(f"{quoted(features[index])} is given twice.")
                values[index] = _number(name, value)
        except InputError as error:
            errors[row] = str(error)
            continue
        rows.append(row)
        times.append(instant)
        table.append(values)
        labels.append(label)
    check_size(len(rows), features)
    array = np.full((len(rows), len(features)), np.nan)
    for line, values in zip(array, table, strict=True):
        line[list(values)] = list(values.values())
    return valid_batch(features, np.array(rows, np.int64), np.array(times, np.int64), array, labels, errors)


def _parts(record: object) -> tuple[object, str, dict[str, object]]:
    """A record's time, label and values. The values may also stand beside the time, as gateways often send them."""
    if not isinstance(record, dict):
        raise InputError('A record must be an object such as {"time": "2024-05-01T12:00:00Z", "values": {...}}.')
    rest = dict(record)
    spelled = {key.strip().lower(): key for key in record}
    time = rest.pop(spelled.get("time", spelled.get("timestamp")), None)
    label = rest.pop(spelled.get("label"), None)
    if isinstance(label, bool | list | dict):
        raise InputError("The label must be text.")
    if "values" in spelled:
        values = rest.pop(spelled["values"])
        if not isinstance(values, dict):
            raise InputError('"values" must be an object with a number for each feature.')
        if unknown := [key for key in rest if key not in ("id", *RESULT_NAMES)]:
            raise InputError(f"A record has time, values and label, but not {listed(unknown)}.")
        rest = values
    return time, "" if label is None or label != label else str(label), rest


def _moment(time: object) -> datetime:
    if time is None:
        raise InputError("The record has no time.")
    if isinstance(time, bool) or not isinstance(time, str | int | float):
        raise InputError("The time must be ISO 8601 text or an epoch number.")
    text = str(time).strip()
    if not isinstance(time, str) or (len(text) > 8 and text.replace(".", "", 1).isdecimal()):
        return from_epoch(Decimal(text))
    try:
        return datetime.fromisoformat(text.upper())
    except ValueError:
        raise InputError(f"The time {quoted(time)} is not ISO 8601, such as 2024-05-01T12:00:00Z.") from None


def _number(name: str, value: object) -> float:
    if value is None:
        return math.nan
    if isinstance(value, float):
        return value
    if isinstance(value, list | dict):
        raise InputError(f"{quoted(name)} must be a number, not a nested list or object.")
    if is_missing(text := str(value)) or (is_number(text) and "," not in text):
        return _NUMBERS.read(text)
    raise InputError(f"{quoted(name)}: {quoted(value)} is not a number such as 1234.5.")
