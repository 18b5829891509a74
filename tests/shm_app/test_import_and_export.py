import argparse
from importlib import import_module

import pytest

from labeling.models import Stream
from models_engine.errors import InputError
from tests import loggers
from tests.reading import read


@pytest.fixture
def shm(db, tmp_path, capsysbinary):
    """Runs a command in process. Bytes stand for a file with that content."""

    def run(name, *arguments):
        if isinstance(arguments[0], bytes):
            (tmp_path / "file").write_bytes(arguments[0])
            arguments = (str(tmp_path / "file"), *arguments[1:])
        command, parser = import_module(f"shm_app.commands.{name}"), argparse.ArgumentParser()
        command.add_arguments(parser)
        command.run(parser.parse_args(arguments))
        return capsysbinary.readouterr()

    return run


@pytest.mark.parametrize(
    "content", [loggers.TOA5, loggers.catman(), loggers.HOBO, loggers.WINDOWS, loggers.SEMICOLONS], ids=range(5)
)
def test_a_loggers_file_becomes_a_stream_and_comes_back(shm, content):
    sent = read(content, zone="Europe/Berlin")
    out = shm("import", content, "--stream", "pier", "--time-zone", "Europe/Berlin").out
    assert out == f"{len(sent.times)} accepted, 0 duplicates, 0 rejected\n".encode()
    stream = Stream.objects.get()
    assert (stream.settled, stream.units) == (True, {name: unit for name, unit in sent.units.items() if unit})
    for form in ("csv", "parquet"):
        back = read(shm("export", "pier", "--format", form).out)
        assert (back.features, back.times, back.values) == (sent.features, sent.times, sent.values)


def test_labels_are_learned_unless_ignored(shm):
    content = b"x,label\n1.5,cold\n1.25,cold\noops,cold\n"
    assert b"Rejected row 4: 'x': 'oops' is not a number." in shm("import", content, "--stream", "a").err
    shm("import", content, "--stream", "b", "--ignore-labels")
    assert [shm("export", slug).out.count(b"cold,cold") for slug in "ab"] == [2, 0]


def test_a_file_that_cannot_be_read_creates_no_stream(shm):
    content = b"time,x\n01/02/2024,1\n"
    with pytest.raises(InputError, match="date-order"):
        shm("import", content, "--stream", "pier")
    assert not Stream.objects.exists()
    shm("import", content, "--stream", "pier", "--date-order", "month-first")
    assert b"\n2024-01-02T" in shm("export", "pier").out


def test_an_unknown_column_is_reported_or_added(shm):
    shm("import", b"time,x\n2024-01-01,1\n", "--stream", "pier")
    assert b"no such feature: 'y'" in shm("import", b"time,x,y\n2024-01-02,1,2\n", "--stream", "pier").err
    shm("import", b"time,x,y\n2024-01-03,1,2\n", "--stream", "pier", "--add-features")
    assert read(shm("export", "pier", "--from", "2024-01-02").out).values == [[1, None], [1, 2]]


def test_exporting_an_unknown_stream_names_the_known_ones(shm, stream):
    with pytest.raises(InputError, match="no stream 'dock', only 'deck'"):
        shm("export", "dock")
