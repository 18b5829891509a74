"""Backups: every table as of one moment, in a form that SQLite and PostgreSQL both load."""

from collections import Counter


def summary(counts: Counter[str]) -> str:
    """
    >>> summary(Counter(labeling_stream=1, labeling_record=2500))
    '1 stream, 2,500 records, 0 users'
    """
    numbers = {name: counts[f"labeling_{name}"] for name in ("stream", "record", "user")}
    return ", ".join(f"{number:,} {name}{'' if number == 1 else 's'}" for name, number in numbers.items())
