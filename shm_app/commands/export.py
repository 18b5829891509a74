"""Print a stream's records, oldest first: time, the features, label, state, probability and novelty."""

import argparse
import sys

from labeling import export, times
from labeling.models import Stream
from labeling.reading.names import listed
from models_engine.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stream", metavar="SLUG")
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv")
    parser.add_argument(
        "--from", dest="start", metavar="TIME", help="included; without an offset, in the stream's zone"
    )
    parser.add_argument("--to", dest="end", metavar="TIME", help="included")
    parser.add_argument("--state", help="only records that the model puts in this state")
    parser.add_argument("--label", help="only records with this label")
    parser.add_argument("--labeled", action="store_true", help="only records with a label")
    parser.add_argument("--history", action="store_true", help="add a column with each record's label history")


def run(options: argparse.Namespace) -> None:
    stream = Stream.objects.filter(slug=options.stream).first()
    if stream is None:
        slugs = list(Stream.objects.values_list("slug", flat=True))
        raise InputError(f"There is no stream {options.stream!r}" + (f", only {listed(slugs)}." if slugs else "."))
    period = times.period(options.start or None, options.end or None, stream.zone)
    selection = export.Selection(period, options.state, options.label, options.labeled, options.history)
    if options.format == "csv":
        sys.stdout.buffer.writelines(export.csv_parts(stream, selection))
    elif sys.stdout.isatty():
        raise InputError(f"Parquet is binary; send it to a file with > {stream.slug}.parquet")
    else:
        export.write_parquet(stream, selection, sys.stdout.buffer)
    sys.stdout.buffer.flush()
