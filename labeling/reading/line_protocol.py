"""InfluxDB line protocol, as Telegraf sends it: `measurement,tag=a field=1.5,other=2i 1714564800000000000`."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import tzinfo
from functools import cache, partial

from labeling.reading.batch import Batch, quoted
from labeling.reading.json_records import read_objects
from labeling.reading.names import Names, name_key
from models_engine.errors import InputError

_NAME = r"(?:[^\\,= ]|\\.)++"
_VALUE = r'"(?:[^\\"]|\\.)*+"|[^", ]++'
_PAIR = re.compile(rf"({_NAME})=({_VALUE})")
_TAG = rf"{_NAME}=(?:[^\\, ]|\\.)++"
_FIELD = rf"{_NAME}=(?:{_VALUE})"
_LINE = re.compile(rf"((?:[^\\, ]|\\.)++)((?:,{_TAG})*+) +({_FIELD}(?:,{_FIELD})*+)(?: +(-?\d+))?")
_TRUTH = dict.fromkeys(["t", "true"], "1") | dict.fromkeys(["f", "false"], "0")


def is_line_protocol(start: str) -> bool:
    """A title such as `Gain k=2` has the same form, so one of the first lines must have a time, or all must fit."""
    lines = [line.strip() for line in start.split("\n")[:50]]
    matches = [_LINE.fullmatch(line) for line in lines if line and not line.startswith("#")]
    return bool(matches) and (all(matches) or any(match and len(match[4] or "") > 8 for match in matches))


def read_lines(body: bytes, features: Sequence[str], zone: tzinfo, ignore: Collection[str]) -> Batch:
    """Lines with the same time make one record, because Telegraf gives each OPC UA node or MQTT topic its own line."""
    feature = cache(partial(_feature, Names(features), set(map(name_key, ignore))))
    errors: dict[int, str] = {}
    records: dict[int, dict[str, object]] = {}
    latest: dict[str, dict[str, object]] = {}
    series: dict[str, str] = {}
    for row, line in enumerate(body.decode("utf-8-sig", "replace").split("\n"), 1):
        if not (line := line.strip()) or line.startswith("#"):
            continue
        try:
            if not (match := _LINE.fullmatch(line)):
                raise InputError(f"{quoted(line)} is not line protocol: measurement,tag=a field=1.5 time.")
            measurement, tags, fields, time = match.groups()
            if time is None:
                raise InputError("The line has no time.")
            values = dict(_fields(fields, partial(feature, measurement, tags)))
            for name in values:
                if name != "label" and series.setdefault(name, measurement + tags) != measurement + tags:
                    raise InputError(
                        f"{quoted(name)} comes from both {quoted(series[name])} and {quoted(measurement + tags)}; "
                        "give each sensor a feature of its own."
                    )
        except InputError as error:
            errors[row] = str(error)
            continue
        if time in latest and not latest[time].keys() & values.keys():
            latest[time] |= values
        else:
            latest[time] = records[row] = values | {"time": time}
    return read_objects(records.items(), features, zone, (), errors)


def _fields(fields: str, target: Callable[[str, bool], str | None]) -> Iterator[tuple[str, object]]:
    for key, value in _PAIR.findall(fields):
        text = value.startswith('"')
        if text and key == "label":
            yield key, re.sub(r'\\(["\\])', r"\1", value[1:-1])
        elif (name := target(key, text)) is not None:
            try:
                yield name, float(value)
            except ValueError:
                yield name, _TRUTH.get(value.lower()) or re.sub(r'^"|"$|(?<=\d)[iu]$', "", value)


def _feature(names: Names, ignored: set[str], measurement: str, tags: str, key: str, text: bool) -> str | None:
    """The feature that a field feeds; None if the field is skipped."""
    field = _unescaped(key)
    owners = [_unescaped(tag) for _, tag in _PAIR.findall(tags)] + [_unescaped(measurement)]
    spellings = [f"{owner}_{field}" for owner in owners] + (owners if field == "value" else []) + [field]
    if ignored.intersection(map(name_key, spellings)):
        return None
    name = next((spelling for spelling in spellings if names.find(spelling) is not None), None)
    if name is None and not text:
        raise InputError(f"{quoted(field)} of {quoted(owners[-1])} is not a feature of this stream.")
    return name


def _unescaped(name: str) -> str:
    return re.sub(r"\\([,= ])", r"\1", name) if "\\" in name else name
