"""The options of the commands that read a file of records."""

import argparse

from labeling.reading.options import DATE_ORDERS, DECIMAL_MARKS, Options, column_pairs


def add_file_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the file", "Needed only where a message asks for them.")
    group.add_argument("--date-order", choices=list(DATE_ORDERS), help="for dates such as 01/02/2024")
    group.add_argument("--decimal", choices=list(DECIMAL_MARKS), help="for numbers such as 1,234")
    group.add_argument("--encoding", help="for text that is neither Unicode nor Western Windows, such as cp932")
    group.add_argument("--sheet", help="the workbook's sheet (default: the first with numbers)")
    group.add_argument(
        "--column", action="append", default=[], metavar="COLUMN=AS", help="read a column as time, label or a feature"
    )
    group.add_argument("--ignore", action="append", default=[], metavar="COLUMN", help="leave a column out")


def file_options(given: argparse.Namespace) -> Options:
    return Options(
        given.date_order, given.decimal, given.encoding, given.sheet, column_pairs(given.column), given.ignore
    )
