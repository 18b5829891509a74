"""States by name: finding, creating, renaming and merging them."""

from collections.abc import Iterable

from django.db.models import Q

from labeling import audit, background, learners, records, sql
from labeling.errors import ConflictError
from labeling.label_names import RESERVED, key_of
from labeling.locks import locked
from labeling.models import State, Stream, User
from labeling.models.records import NO_LABEL
from labeling.reading.batch import label_problem
from labeling.reading.names import listed
from models_engine.errors import InputError

MAX_STATES = 100
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b5ea7", "#8c6d31", "#17807e", "#6b7280"]


def names(stream: Stream) -> dict[int, str]:
    """The name for each code that a record's label or state can hold."""
    own = sql.rows("SELECT id, name FROM labeling_state WHERE stream_id = %s", [stream.pk])
    return {code: name for name, code in RESERVED.items()} | dict(own)


def code_of(stream: Stream, name: str) -> int:
    """The code for a name to filter by, which must exist."""
    known = {state.key: state.merged_into_id or state.pk for state in stream.states.all()} | RESERVED
    if key_of(name) not in known:
        choices = [state.name for state in offered(stream)]
        raise InputError(f"The stream has no state {name!r}" + (f", only {listed(choices)}." if choices else "."))
    return known[key_of(name)]


def offered(stream: Stream) -> list[State]:
    """The states that an engineer chooses from, oldest first."""
    return sql.select(State, "stream_id = %s AND merged_into_id IS NULL AND NOT withdrawn ORDER BY id", stream.pk)


def withdraw_if_unused(stream: Stream, state_id: int) -> None:
    """Stop offering a state that no record is labeled with. The next label with its name brings it back."""
    if not records.of(stream).exclude(label=NO_LABEL).filter(label=state_id).exists():
        stream.states.filter(pk=state_id).update(withdrawn=True)


def codes(stream: Stream, wanted: Iterable[str]) -> dict[str, int]:
    """The code for each name, creating the states that are new. The stream must be locked."""
    existing = sql.select(State, "stream_id = %s", stream.pk)
    known = {state.key: state.merged_into_id or state.pk for state in existing}
    found = {}
    for name in dict.fromkeys(wanted):
        key = key_of(name)
        if key not in known and key not in RESERVED:
            _check(name)
            if len(known) >= MAX_STATES:
                raise InputError(f"A stream can have at most {MAX_STATES} states, and “{name}” would be one more.")
            colour = COLOURS[len(known) % len(COLOURS)]
            known[key] = stream.states.create(name=name.strip(), key=key, colour=colour).pk
        found[name] = RESERVED.get(key) or known[key]
    if revived := [state.pk for state in existing if state.withdrawn and state.pk in found.values()]:
        stream.states.filter(pk__in=revived).update(withdrawn=False)
    return found


def create(stream: Stream, user: User, name: str, **settings: str) -> State:
    with locked(stream.pk) as stream:
        if key_of(name) in RESERVED or stream.states.filter(key=key_of(name), withdrawn=False).exists():
            raise ConflictError(f"The name “{name}” is in use already.")
        state = stream.states.filter(pk=codes(stream, [name])[name])
        state.update(**settings)
        audit.log(user, "created state", stream, state=name, to=settings)
        return state.get()


def change(state: State, user: User, **settings: str) -> State:
    """Set a state's name, colour or severity. Labels refer to its id, so they follow."""
    with locked(state.stream_id) as stream:
        state = stream.states.get(pk=state.pk)
        if "name" in settings:
            _check(settings["name"])
            state.key = key_of(settings["name"])
            if state.key in RESERVED:
                raise InputError(f"“{settings['name']}” is an answer of its own, and cannot name a state.")
            namesake = stream.states.filter(key=state.key).exclude(pk=state.pk)
            if namesake.filter(merged_into=None, withdrawn=False).exists():
                raise ConflictError(f"There is a state “{settings['name']}” already. Merge the two instead.")
            namesake.update(key=None)  # A merged or withdrawn state gives up its claim to the name.
        if changed := {field: value for field, value in settings.items() if getattr(state, field) != value}:
            audit.log(user, "changed state", stream, state=state.name, to=changed)
        for field, value in changed.items():
            setattr(state, field, value)
        state.save()
        background.changed(stream)  # The present state may just have become severe.
    return state


def merge(source: State, target: State, user: User) -> None:
    """Give the source's labels and records to the target, and learn the stream afresh."""
    with locked(source.stream_id) as stream:
        if stream.states.filter(pk__in=[source.pk, target.pk], merged_into=None).count() != 2:
            raise InputError("Choose two different states of this stream, neither of them merged already.")
        stream.states.filter(Q(pk=source.pk) | Q(merged_into=source)).update(merged_into=target)
        for column in ("label", "state", "arrival_state"):
            records.between(stream).filter(**{column: source.pk}).update(**{column: target.pk})
        audit.log(user, "merged states", stream, state=source.name, into=target.name)
        learners.start_over(stream)


def _check(name: str) -> None:
    if problem := label_problem(name.strip()) if name.strip() else "A state needs a name.":
        raise InputError(problem)
