"""Store and score a file of records. The stream is created from the file's columns if it is new."""

import argparse
import re
import sys
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

from labeling import scoring, streams
from labeling.imports import loading
from labeling.models import Stream
from labeling.models.imports import Import
from labeling.reading import Options, Records, read_records
from labeling.times import zone_named
from models_engine.errors import InputError
from shm_app.commands.file_options import add_file_options, file_options
from shm_app.progress import progress_bar

SHOWN_REJECTIONS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="CSV, TSV, TOA5, catman, .xlsx, JSON, JSON Lines or Parquet")
    parser.add_argument("--stream", required=True, type=_slug, metavar="SLUG")
    parser.add_argument("--structure", type=_slug, metavar="SLUG", help="where a new stream belongs")
    parser.add_argument("--ignore-labels", action="store_true", help="leave out the label column")
    parser.add_argument("--add-features", action="store_true", help="add the columns that the stream lacks to it")
    parser.add_argument(
        "--time-zone",
        type=_zone,
        help="of times without an offset, such as Europe/Berlin (default: the stream's, or UTC)",
    )
    add_file_options(parser)


def _slug(text: str) -> str:
    if not re.fullmatch(r"[-\w]{1,100}", text, re.ASCII):
        raise argparse.ArgumentTypeError("use at most 100 letters, digits, hyphens and underscores")
    return text


def _zone(name: str) -> ZoneInfo:
    try:
        return zone_named(name)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def run(options: argparse.Namespace) -> None:
    stream, file = _open(options, replace(file_options(options), ignore_labels=options.ignore_labels))
    entry = loading.begin(stream, file, options.file.name, None)
    try:
        with progress_bar("Storing") as progress:
            loading.load(entry, file, progress)
    except InputError as error:
        raise InputError(f"{error} Before that, {entry.accepted:,} records were stored.") from None
    _report(entry)
    with progress_bar("Scoring") as progress:
        scoring.finish(stream.pk, lambda now: progress(now.scored / max(now.stored, 1)))


def _open(given: argparse.Namespace, options: Options) -> tuple[Stream, Records]:
    stream = Stream.objects.filter(slug=given.stream).first()
    zone = given.time_zone or (stream.zone if stream else ZoneInfo("UTC"))
    file = read_records(given.file, stream.features if stream else None, zone, options)
    if stream and given.add_features:
        file = read_records(given.file, stream.features + file.names("unknown"), zone, options)
    loading.check(file)
    if stream is None:
        settings = {"units": loading.units_of(file), "time_zone": zone.key}
        stream = streams.create(given.stream, file.features, None, given.structure or "", **settings)
        print(f"Created the stream {stream.slug} with the features {', '.join(stream.features)}.", file=sys.stderr)
    return stream, file


def _report(entry: Import) -> None:
    for note in entry.notes:
        print(note, file=sys.stderr)
    for row, error in entry.rejections[:SHOWN_REJECTIONS]:
        print(f"Rejected row {row}: {error}", file=sys.stderr)
    if entry.rejected > SHOWN_REJECTIONS:
        print("More rejected rows are listed on the stream's Import and export page.", file=sys.stderr)
    print(f"{entry.accepted} accepted, {entry.duplicates} duplicates, {entry.rejected} rejected", flush=True)
