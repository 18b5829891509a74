"""Progress of a command, on standard error when that is a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share of the work that is done."""
    with tqdm(total=100, desc=title, bar_format="{l_bar}{bar}| {elapsed}", disable=None, leave=False) as bar:

        def advance(share: float) -> None:
            bar.update(round(100 * share) - bar.n)

        yield advance
