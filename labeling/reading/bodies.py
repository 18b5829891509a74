"""A pushed body of any format, as one batch."""

import json
from collections.abc import Sequence
from datetime import tzinfo

from labeling.reading import read_records
from labeling.reading.batch import Batch, join
from labeling.reading.json_records import check_size, is_json, is_json_lines, json_lines, read_json, read_objects
from labeling.reading.line_protocol import is_line_protocol, read_lines
from labeling.reading.names import listed
from labeling.reading.options import Options
from models_engine.errors import InputError

_BINARY = (b"PK\x03\x04", b"PAR1")


def read_body(
    body: bytes, said_json: bool, features: Sequence[str], zone: tzinfo, options: Options
) -> tuple[Batch, list[str]]:
    """The records, and notes on what was left out. The content tells the format, as loggers seldom do."""
    start = body[:100_000].decode(json.detect_encoding(body), "replace")
    if is_json_lines(start):
        check_size(body.count(b"\n") + body.count(b"\r") - body.count(b"\r\n"), features)
        errors: dict[int, str] = {}
        return read_objects(json_lines(body.splitlines(), 1, errors), features, zone, options.ignore, errors), []
    if is_json(start):
        return read_json(body, features, zone, options.ignore), []
    if not body.strip():
        raise InputError("The body is empty; send records as JSON, CSV, TOA5 or line protocol.")
    if is_line_protocol(start):
        check_size(body.count(b"\n"), ())
        return read_lines(body, features, zone, options.ignore), []
    if said_json and b"\n" not in body.strip():
        return read_json(body, features, zone), []
    if not body.startswith(_BINARY):
        # A refusal on sight; the count of rows as they are read is the exact one.
        check_size(body.count(b"\n") - 200, features)
    return _read_table(body, features, zone, options)


def _read_table(body: bytes, features: Sequence[str], zone: tzinfo, options: Options) -> tuple[Batch, list[str]]:
    records = read_records(body, features, zone, options)
    if unknown := records.names("unknown"):
        # A logger discards what was acknowledged, and nobody reads its replies.
        raise InputError(
            f"The stream has no feature {listed(unknown)}, only {listed(features)}. Add the feature, or leave the "
            "column out with ?ignore=NAME."
        )
    if not records.timing.dated:
        raise InputError("Pushed rows need a column with their date and time. A file without one can be imported.")
    batches, rows = [], 0
    for batch in records.batches():
        rows += len(batch) + len(batch.rejected)
        check_size(rows, features)
        batches.append(batch)
    return join(batches), records.notes
