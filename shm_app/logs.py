"""Keeping secrets and noise out of the log."""

import logging
import re

SECRET = re.compile(r"shm_(user|sensor)_\w+|(?<=://)[^/@\s]*(?=@)|(?<=/)[\w:.-]{32,}(?=[/\s]|$)")
"""A token or sensor key, the user and password of a URL, or a part of a path as long as a one-time link's."""


class FirstLine(logging.Filter):
    """For a logger that would repeat a whole traceback every second of an outage."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args, record.exc_info = record.getMessage().partition("\n")[0], (), None
        return True


class Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return SECRET.sub("[hidden]", super().format(record))
