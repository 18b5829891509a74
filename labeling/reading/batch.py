"""Records on their way into a stream, and the rules that make one valid."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from models_engine.arrays import LARGEST_VALUE, Floats, Ints

LONGEST_LABEL = 100


@dataclass(frozen=True)
class Rejection:
    row: int
    error: str


@dataclass(frozen=True)
class Batch:
    """Valid records, and the reason for each row that was not."""

    rows: Ints
    """Each record's number in its source, from 1."""
    times: Ints
    """Microseconds since the epoch, UTC."""
    values: Floats
    """A row per record and a column per feature of the stream. NaN is missing."""
    labels: list[str] | None = None
    """An empty text where a record has no label; None where no record has one."""
    rejected: list[Rejection] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)


def join(batches: Sequence[Batch]) -> Batch:
    labels = [label for batch in batches for label in batch.labels or [""] * len(batch)]
    return Batch(
        np.concatenate([batch.rows for batch in batches]),
        np.concatenate([batch.times for batch in batches]),
        np.concatenate([batch.values for batch in batches]),
        labels if any(labels) else None,
        [rejection for batch in batches for rejection in batch.rejected],
    )


def quoted(value: object) -> str:
    """A piece of input, short and printable enough for a message."""
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def clean_label(text: str) -> str:
    """One spelling for text that looks the same: macOS, for one, stores accents as separate characters."""
    return unicodedata.normalize("NFC", text.strip())


def label_problem(text: str) -> str | None:
    """Why a text cannot name a state, or None if it can."""
    if len(text) > LONGEST_LABEL:
        return f"The label {quoted(text)} is longer than {LONGEST_LABEL} characters."
    if not text.isprintable() and any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in text):
        return f"The label {quoted(text)} contains a control character, such as a tab or a line break."
    return None


def valid_batch(
    features: Sequence[str], rows: Ints, times: Ints, values: Floats, labels: list[str] | None, errors: dict[int, str]
) -> Batch:
    """Keep the rows that can be stored. `errors` holds, by row number, the faults that reading has already found."""
    # fmax skips NaN, so this is NaN only for a row without any value.
    usable = np.fmax.reduce(np.abs(values), axis=1) <= LARGEST_VALUE
    if not usable.all():
        for index in np.flatnonzero(~usable):
            errors.setdefault(int(rows[index]), _value_problem(features, values[index]))
    if labels is not None:
        cleaned = {text: clean_label(text) for text in set(labels)}
        labels = [cleaned[text] for text in labels]
        if problems := {text: problem for text in cleaned.values() if (problem := label_problem(text))}:
            errors = {row: problems[t] for row, t in zip(rows.tolist(), labels, strict=True) if t in problems} | errors
    if errors:
        kept = np.flatnonzero(~np.isin(rows, list(errors)))
        rows, times, values = rows[kept], times[kept], values[kept]
        labels = labels and [labels[index] for index in kept]
    rejected = [Rejection(row, errors[row]) for row in sorted(errors)]
    return Batch(rows, times, values, labels if labels and any(labels) else None, rejected)


def _value_problem(features: Sequence[str], values: Floats) -> str:
    for name, value in zip(features, values.tolist(), strict=True):
        if abs(value) > LARGEST_VALUE:
            return f"{quoted(name)} is {value:g}; a value must be finite and within ±{LARGEST_VALUE:g}."
    return "The record has no value for any feature."
