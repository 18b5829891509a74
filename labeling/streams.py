"""Creating, changing and deleting streams."""

from typing import Any

from django.db import IntegrityError

from labeling import audit, background, budgets, learners, records
from labeling.errors import ConflictError
from labeling.locks import locked, writing
from labeling.models import Label, Stream, Structure, User
from labeling.models.streams import IDS_PER_STREAM
from models_engine.errors import InputError

MAX_FEATURES = 1024
MAX_NAME_LENGTH = 200


def create(slug: str, features: list[str], user: User | None, structure: str = "", **settings: Any) -> Stream:
    """Create a stream, and its structure if that is new. Without one, the stream gets a structure of its own name."""
    try:
        with writing():
            home, _ = Structure.objects.get_or_create(slug=structure or slug, defaults={"name": structure or slug})
            stream = Stream(structure=home, slug=slug, name=slug, features=[])
            _apply(stream, {"features": features, **settings})
            stream.save()
            audit.log(user, "created stream", stream, features=features, **settings)
    except IntegrityError:
        raise ConflictError(f"There is a stream “{slug}” already.") from None
    return stream


def change(stream: Stream, user: User | None, **settings: Any) -> Stream:
    """Change settings. The stream is learned afresh if its learner would see other features, or is another model."""
    with locked(stream.pk) as stream:
        before = {name: _setting(stream, name) for name in settings}
        _apply(stream, settings)
        changed = {name: value for name, value in settings.items() if _setting(stream, name) != before[name]}
        if changed:
            stream.save()
            audit.log(user, "changed stream", stream, **changed)
            (learners.start_over if changed.keys() & {"features", "retired", "model"} else background.changed)(stream)
    return stream


def delete(stream: Stream, user: User, confirmation: str) -> None:
    if confirmation not in (stream.slug, stream.name):
        raise InputError(f"To delete this stream with all its records and labels, confirm with “{stream.slug}”.")
    with locked(stream.pk) as stream:
        audit.log(user, "deleted stream", stream, records=stream.record_count, labels=stream.label_count)
        records.between(stream).delete()
        Label.objects.filter(record_id__range=(stream.first_id, stream.first_id + IDS_PER_STREAM - 1)).delete()
        stream.delete()


def _setting(stream: Stream, name: str) -> object:
    if name == "budget":
        return stream.budget_labels, stream.budget_per, stream.budget_unit, stream.budget_cap
    return set(stream.retired) if name == "retired" else getattr(stream, name)


def _apply(stream: Stream, settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        if name == "budget":
            budgets.replace(stream, value["labels"], value.get("per", 1), value["unit"], value.get("cap"))
        elif name == "features":
            stream.features = _extended(stream.features, value)
        elif name == "structure":
            stream.structure = Structure.objects.get(slug=value)
        else:
            setattr(stream, name, value)
    if unknown := sorted({*stream.retired, *stream.units} - set(stream.features)):
        raise InputError(f"The stream has no feature “{unknown[0]}”.")
    if set(stream.retired) >= set(stream.features):
        raise InputError("A stream needs at least one feature that is not retired.")


def _extended(features: list[str], wanted: list[str]) -> list[str]:
    if dropped := [name for name in features if name not in wanted]:
        raise InputError(f"The feature “{dropped[0]}” has history, so it cannot be removed. Retire it instead.")
    if len(wanted) > MAX_FEATURES:
        raise InputError(f"A stream can have at most {MAX_FEATURES} features.")
    seen: set[str] = set()
    for name in wanted:
        key = name.strip().casefold()
        if not key or len(name) > MAX_NAME_LENGTH or not name.isprintable():
            raise InputError(f"A feature needs a name of 1 to {MAX_NAME_LENGTH} printable characters.")
        if key in seen:
            raise InputError(f"The feature “{name}” is named twice.")
        if key in ("time", "label"):
            raise InputError(f"“{name}” is a column of every record, so it cannot name a feature.")
        seen.add(key)
    return features + [name for name in wanted if name not in features]
