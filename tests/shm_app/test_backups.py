"""`shm backup` and `shm restore`. Backups under load are in the tests of each deployment."""

import gzip
import io
import random
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime

import pytest
from django.apps import apps
from django.db import models, transaction

from labeling.models import Stream
from models_engine.errors import InputError
from shm_app.backups import archive, saving, tables
from tests.deployments import clean_environment, shm
from tests.processes import PostgreSQL

AWKWARD = "\t\\N'\"\n🌉"
SAMPLES = {
    models.BooleanField: True,
    models.BigIntegerField: 2**53 + 1,
    models.IntegerField: 7,
    models.FloatField: 0.1 + 0.2,
    models.GenericIPAddressField: "192.0.2.1",
    models.CharField: AWKWARD,
    models.TextField: AWKWARD,
    models.BinaryField: bytes(range(256)),
    models.DateTimeField: datetime(2024, 2, 29, 1, 2, 3, 456789, UTC),
    models.JSONField: {AWKWARD: [1, 2.5, None, "x"]},
    models.UUIDField: uuid.UUID(int=5),
}


def add_row(model, made):
    """One row with an awkward value in every column, after the rows that it must refer to."""
    if model not in made:
        values = {}
        for field in model._meta.local_fields:
            if field.is_relation:
                values[field.name] = None if field.null else add_row(field.related_model, made)
            elif field is not model._meta.auto_field:
                values[field.name] = next(value for kind, value in SAMPLES.items() if isinstance(field, kind))
        [made[model]] = model._base_manager.bulk_create([model(**values)])
    return made[model]


def contents(file):
    with file.open("rb") as opened:
        header, parts = archive.read(opened)
        rows = {}
        for part in parts:
            rows.setdefault(part.table, []).extend(part.rows)
    return header.columns, {table: sorted(found, key=repr) for table, found in rows.items()}


@pytest.fixture
def backup(transactional_db, tmp_path, monkeypatch):
    """Has a row of every model, and a stream that was deleted. Gives the file and that stream's id."""
    monkeypatch.setattr(tables, "PART_ROWS", 7)
    made = {}
    with transaction.atomic():
        for model in apps.get_models(include_auto_created=True):
            add_row(model, made)
        deleted = Stream.objects.create(structure=made[Stream].structure, slug="deleted", features=[]).pk
        Stream.objects.filter(pk=deleted).delete()
    saving.save(tmp_path / "first.backup")
    return tmp_path / "first.backup", deleted


def test_every_table_survives_a_move_to_postgresql_and_back_and_no_id_comes_twice(backup, tmp_path):
    first, deleted = backup
    assert contents(first)[1].keys() == {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    assert first.stat().st_mode & 0o077 == 0
    add = "print(Stream.objects.create(structure=Structure.objects.get(), slug='new', features=[]).pk)"
    server = PostgreSQL(["-c", "fsync=off"])
    try:
        source, embedded = first, clean_environment(tmp_path / "data")
        for number, env in enumerate([embedded | {"DATABASE_URL": server.start().wait().url}, embedded]):
            shm(env, "restore", source)
            shm(env, "backup", source := tmp_path / f"{number}.backup")
            assert contents(source) == contents(first)
            assert int(shm(env, "shell", "-v0", "-c", add).stdout) == deleted + 1
            assert "--replace" in shm(env, "restore", first, check=False).stderr
    finally:
        server.remove()


def test_a_damaged_backup_changes_nothing_and_a_sound_one_replaces_when_asked(backup, tmp_path):
    first, _ = backup
    env, damaged = clean_environment(tmp_path / "data"), tmp_path / "damaged.backup"
    shm(env, "adduser", "kept", "--role", "admin", "--token")
    damaged.write_bytes(first.read_bytes()[:-9])

    def users():
        with closing(sqlite3.connect(tmp_path / "data/shm.sqlite3")) as database:
            return database.execute("SELECT username FROM labeling_user").fetchall()

    assert "cut short or damaged" in shm(env, "restore", damaged, "--replace", check=False).stderr
    assert users() == [("kept",)]
    shm(env, "restore", first, "--replace")
    assert users() == [(AWKWARD,)]


def test_any_cut_or_flipped_bit_is_noticed():
    header, part = archive.Header([("app", "0001")], {"t": ["a"]}, {}), archive.Part("t", [(n,) for n in range(300)])
    archive.write(file := io.BytesIO(), header, [part])
    whole, chance = file.getvalue(), random.Random(0)
    variants = [whole[:end] for end in range(len(whole))]
    for place in range(10, len(whole) - 10):  # gzip ignores most of its header, and the padding before its trailer
        variants.append(whole[:place] + bytes([whole[place] ^ 1 << chance.randrange(8)]) + whole[place + 1 :])
    for variant in variants:
        try:
            found, parts = archive.read(io.BytesIO(variant))
            assert (found, list(parts)) == (header, [part])
            assert len(variant) == len(whole)
        except InputError:
            pass


def test_a_later_format_and_a_foreign_file_are_named():
    with pytest.raises(InputError, match="has format 2"):
        archive.read(io.BytesIO(gzip.compress(archive.SIGNATURE + (2).to_bytes(4))))
    with pytest.raises(InputError, match="not written by"):
        archive.read(io.BytesIO(b"time,f1\n"))


def test_only_an_earlier_backup_is_overwritten(transactional_db, tmp_path):
    (tmp_path / "records.csv").write_text("time,f1\n")
    with pytest.raises(InputError, match="is not a backup"):
        saving.save(tmp_path / "records.csv")
    assert saving.save(tmp_path / "nightly") == saving.save(tmp_path / "nightly")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["nightly", "records.csv"]


def test_an_older_database_is_backed_up_before_it_is_migrated_and_that_backup_restores(tmp_path):
    env = clean_environment(tmp_path / "data")
    shm(env, "adduser", "early", "--role", "admin", "--token")
    shm(env, "migrate", "sessions", "zero")
    assert "Backing it up" in shm(env, "adduser", "late", "--role", "admin", "--token").stderr
    [before] = (tmp_path / "data").glob("before-upgrade-*.backup")
    assert "django_session" not in contents(before)[0]
    assert "1 user." in shm(clean_environment(tmp_path / "other"), "restore", before).stderr
    with closing(sqlite3.connect(tmp_path / "other/shm.sqlite3")) as database:
        assert database.execute("SELECT COUNT(*) FROM django_session").fetchall() == [(0,)]
