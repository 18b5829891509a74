"""Reading the history back, in plain words."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any

from django.db.models import Q, QuerySet

from labeling import labels
from labeling.models import Event, Label, Record, Stream
from labeling.times import to_datetime

TOPICS = ("labels", "settings")
LABELING = (
    labels.LABELED,
    labels.LABELED_PERIOD,
    labels.REMOVED,
    "undid",
    "skipped",
    "asked for second opinion",
    "sent labeled records",
)
LONGEST_VALUE = 200

Details = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    event: Event
    stream: Stream | None
    """None if the event is about no stream, or about one that was deleted."""
    time: datetime
    text: str
    shown: str
    """What the model said of the record when it was labeled."""
    record: int | None
    undone: bool


def narrowed(events: QuerySet[Event], topic: str = "", user: str = "", record: int | None = None) -> QuerySet[Event]:
    if topic:
        about_labels = Q(action__in=LABELING)
        events = events.filter(about_labels if topic == "labels" else ~about_labels)
    if user:
        events = events.filter(user__username__iexact=user)
    if record is not None:
        events = events.filter(pk__in=Label.objects.filter(record_id=record).values("event"))
    return events.select_related("user").order_by("-pk")


def entries(events: list[Event]) -> list[Entry]:
    """Times are in the zone of each event's stream."""
    streams = Stream.objects.in_bulk({event.stream_id for event in events if event.stream_id})
    record_ids = {event.details["record"] for event in events if "record" in event.details}
    times = dict(Record.objects.filter(pk__in=record_ids).values_list("pk", "time"))
    undone = set(Event.objects.filter(undoes__in=events).values_list("undoes", flat=True))
    found = []
    for event in events:
        stream, record = streams.get(event.stream_id or 0), event.details.get("record")
        zone = stream.zone if stream else UTC
        named = f"the record of {_time(to_datetime(times[record]), zone)}" if record in times else "a deleted record"
        try:
            text = _sentence(event.action, event.details | {"record": named}, zone)
        except KeyError:
            text = _fallback(event)
        link = record if record in times else None
        found.append(
            Entry(event, stream, event.time.astimezone(zone), text, _shown(event.details), link, event.pk in undone)
        )
    return found


def budget_in_words(budget: Details) -> str:
    count, per, unit = _count(budget["labels"], "label"), budget.get("per", 1), budget["unit"].removesuffix("s")
    rate = "in total" if unit == "total" else f"per {unit if per == 1 else _count(per, unit)}"
    return f"{count} {rate}" + (f", saving up at most {budget['cap']:,}" if budget.get("cap") else "")


def _sentence(action: str, details: Details, zone: tzinfo) -> str:
    if action == labels.LABELED_PERIOD:
        start, end = (_time(datetime.fromisoformat(details[bound]), zone) for bound in ("start", "end"))
        kept = f" {_count(details['kept'], 'label')} by colleagues stayed." if details["kept"] else ""
        return f"Labeled {_count(details['records'], 'record')} from {start} to {end} as “{details['label']}”.{kept}"
    wording = _WORDINGS[action]
    return wording.format_map(details) if isinstance(wording, str) else wording(details)


def _fallback(event: Event) -> str:
    """Actions are named as plain verbs, so one without a wording of its own still reads well."""
    facts = "; ".join(f"{name.replace('_', ' ')}: {_value(value)}" for name, value in event.details.items())
    return f"{event.action[:1].upper()}{event.action[1:]}{f' ({facts})' if facts else ''}."


def _labeled(details: Details) -> str:
    label, record, previous = details["label"], details["record"], details["previous"]
    if not details["applied"]:
        return f"Judged {record} to be “{label}”. A colleague's label “{previous}” stands."
    instead = f", in place of “{previous}”" if previous and previous != label else ""
    return f"Labeled {record} as “{label}”{instead}{', answering a query' if 'query' in details else ''}."


def _shown(details: Details) -> str:
    shown = details.get("shown")
    if not shown:
        return ""
    if shown["state"] is None or shown["probability"] is None:
        return "The model knew no state yet."
    return f"The model showed “{shown['state']}” at {shown['probability']:.0%}, novelty {shown['novelty'] or 0:.0%}."


def _changes(settings: Details) -> str:
    names = {"retired": "retired features", "email": "e-mail address", "email_alerts": "alerts by e-mail"}
    said = [
        f"{names.get(name, name.replace('_', ' '))} to {budget_in_words(value) if name == 'budget' else _value(value)}"
        for name, value in settings.items()
        if name != "record"
    ]
    return "; ".join(said) or "nothing"


def _changed_user(details: Details) -> str:
    settings = dict(details["to"])
    active = settings.pop("is_active", None)
    said = [] if active is None else [f"{'Activated' if active else 'Deactivated'} the user {details['name']}."]
    return " ".join([*said, *([f"Set {details['name']}'s {_changes(settings)}."] if settings else [])])


def _silence(details: Details) -> str:
    if details["minutes"] is None:
        return "Let the app learn when the sensor counts as silent."
    if details["minutes"] == 0:
        return "Switched the silent-sensor alert off."
    return f"Set the sensor to count as silent after {_count(details['minutes'], 'minute')}."


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, dict):
        text = ", ".join(f"{name}: {inner}" for name, inner in value.items() if inner != "")
    else:
        text = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    text = text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "…"
    return f"“{text}”" if text and isinstance(value, str) else text or "none"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _time(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S}"


_WORDINGS: dict[str, str | Callable[[Details], str]] = {
    labels.LABELED: _labeled,
    labels.REMOVED: lambda d: f"Removed the label {_value(d['previous'])} from {d['record']}.",
    "undid": lambda d: f"Took back the label “{d['label']}”." if d["label"] else "Restored a removed label.",
    "skipped": "Skipped the query on {record}.",
    "asked for second opinion": "Asked for a second opinion on {record}.",
    "sent labeled records": lambda d: f"Sent {_count(d['records'], 'record')} with labels.",
    "imported file": lambda d: f"Imported {_count(d['records'], 'record')} from the file “{d['file']}”.",
    "undid import": "Took back the import of the file “{file}”.",
    "fitted baseline": lambda d: (
        f"Fitted a baseline for {_value(d['conditions'])} to the records from {d['start'][:10]} to {d['end'][:10]}."
    ),
    "created state": "Added the state “{state}”.",
    "changed state": lambda d: f"Changed the state “{d['state']}”: {_changes(d['to'])}.",
    "merged states": "Merged the state “{state}” into “{into}”.",
    "created stream": lambda d: f"Created the stream with the features {_value(d['features'])}.",
    "changed stream": lambda d: f"Set the {_changes(d)}.",
    "deleted stream": lambda d: (
        f"Deleted the stream with {_count(d['records'], 'record')} and {_count(d['labels'], 'label')}."
    ),
    "topped up budget": lambda d: f"Topped up the budget by {_count(d['labels'], 'label')}.",
    "created sensor key": "Created the sensor key “{name}”.",
    "revoked sensor key": "Revoked the sensor key “{name}”.",
    "created token": "Created the API token “{name}”.",
    "revoked token": "Revoked the API token “{name}”.",
    "created structure": "Created the structure “{name}”.",
    "renamed structure": "Renamed the structure from “{previous}” to “{name}”.",
    "deleted structure": "Deleted the structure “{name}”.",
    "added user": lambda d: (
        f"Added the user {d['name']}{'' if d['role'] == 'none' else ' as ' + d['role'] + ' of all structures'}."
    ),
    "changed user": _changed_user,
    "granted role": lambda d: (
        f"Took away {d['name']}'s role on the structure."
        if d["role"] == "none"
        else f"Gave {d['name']} the {d['role']} role on the structure."
    ),
    "made password link": "Made a link for {name} to choose a password.",
    "set password": "Chose a new password.",
    "added channel": "Started sending alerts to {to}.",
    "removed channel": "Stopped sending alerts to {to}.",
    "changed silence limit": _silence,
    "acknowledged alert": "Acknowledged the alert: {message}",
}
