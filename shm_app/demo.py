"""The demo: four months of a simulated bridge, and a sensor that goes on reporting through the REST API."""

import logging
import threading
import time

import numpy as np
import urllib3
from django.utils import timezone

from labeling import accounts, credentials, ingest, scoring, states, streams, users
from labeling.models import Role, State, Stream, Structure, User
from labeling.reading.batch import Batch
from labeling.times import to_microseconds
from models_engine import simulation
from models_engine.simulation import FEATURES, UNITS

CRACK = 0.3
SECONDS_BETWEEN_RECORDS = 5
HOURS_BETWEEN_INSPECTIONS = 84
INSTRUCTIONS = (
    "This bridge is simulated, and so were its past inspections. f1 to f4 are natural frequencies. Frost raises all "
    "four. A sensor fault upsets just one. Damage lowers them, f1 most of all."
)

log = logging.getLogger(__name__)


def start(address: str) -> str:
    """Fill the empty database, start the sensor, and return the path that signs the visitor in."""
    visitor = users.create("demo", Role.ADMIN, None)
    Structure.objects.create(slug="simulated-bridge", name="Simulated bridge")
    stream = streams.create(
        "deck",
        list(FEATURES),
        visitor,
        "simulated-bridge",
        name="Deck frequencies",
        units=dict(zip(FEATURES, UNITS, strict=True)),
        instructions=INSTRUCTIONS,
    )
    states.create(stream, visitor, "normal")
    states.create(stream, visitor, "frost", colour="#56b4e9")
    states.create(stream, visitor, "sensor fault", severity=State.Severity.WATCH, colour="#cc79a7")
    states.create(stream, visitor, "damage", severity=State.Severity.SEVERE, colour="#d55e00")
    temperature = _store_history(stream, visitor)
    _, key = credentials.issue_key(stream, "simulated sensor", visitor)
    url = f"{address}/api/v1/streams/{stream.slug}/records/"
    threading.Thread(target=_report, args=(url, key, temperature), name="sensor", daemon=True).start()
    return accounts.sign_in_path(visitor)


def _store_history(stream: Stream, visitor: User) -> float:
    """Inspections stop before the sensor fault, which leaves it and the damage to the visitor. Gives the last °C."""
    bridge = simulation.simulate_bridge(crack=CRACK)
    hours = np.arange(len(bridge.states))
    times = to_microseconds(timezone.now().replace(microsecond=0)) - hours[::-1] * 3_600_000_000
    inspected = (hours % HOURS_BETWEEN_INSPECTIONS == 0) & (hours < np.argmax(bridge.states == "sensor fault"))
    labels = np.where(inspected, bridge.states, "")
    for week in np.array_split(hours, len(hours) // (7 * 24)):
        ingest.store(stream, Batch(week + 1, times[week], bridge.values[week], labels[week].tolist(), []), visitor)
        scoring.finish(stream.pk)
    return float(bridge.values[-1, -1])


def _report(url: str, key: str, temperature: float) -> None:
    random = np.random.default_rng()
    while True:
        time.sleep(SECONDS_BETWEEN_RECORDS)
        frequencies = simulation.measure(np.array([temperature]), CRACK, random)[0].tolist()
        values = dict(zip(FEATURES, [*frequencies, random.normal(temperature, 0.2)], strict=True))
        record = {"time": timezone.now().isoformat(timespec="seconds"), "values": values}
        try:
            urllib3.request("POST", url, json=record, headers={"Authorization": f"Bearer {key}"}, retries=False)
        except urllib3.exceptions.HTTPError as error:
            log.warning("The simulated sensor could not report: %s", error)
