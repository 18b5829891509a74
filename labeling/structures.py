"""Creating, renaming and deleting structures."""

from django.db import IntegrityError

from labeling import audit
from labeling.errors import ConflictError
from labeling.locks import writing
from labeling.models import Structure, User
from models_engine.errors import InputError


def create(slug: str, name: str, user: User) -> Structure:
    try:
        with writing():
            structure = Structure.objects.create(slug=slug, name=name)
            audit.log(user, "created structure", structure, name=name)
    except IntegrityError:
        raise ConflictError(f"There is a structure “{slug}” already.") from None
    return structure


def rename(structure: Structure, name: str, user: User) -> Structure:
    if name != structure.name:
        with writing():
            audit.log(user, "renamed structure", structure, name=name, previous=structure.name)
            structure.name = name
            structure.save(update_fields=["name"])
    return structure


def delete(structure: Structure, user: User, confirmation: str) -> None:
    """Only one without streams, so that no record goes without its own stream's name being typed."""
    if confirmation not in (structure.slug, structure.name):
        raise InputError(f"To delete this structure with its roles and studies, confirm with “{structure.slug}”.")
    with writing():
        if structure.streams.exists():
            raise ConflictError("This structure still has streams. Move or delete them first.")
        audit.log(user, "deleted structure", structure, name=structure.name)
        structure.delete()
