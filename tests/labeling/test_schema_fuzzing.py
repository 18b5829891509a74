"""Generated requests, valid and not, against every operation of the OpenAPI schema. None may get a 5xx.

SHM_FUZZ_EXAMPLES=100 pytest tests/labeling/test_schema_fuzzing.py  runs it for longer.
"""

import os

import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, seed, settings, strategies
from schemathesis import GenerationMode

from labeling.api.schema import document
from tests.client import readings, settle

# Creating or testing a channel contacts the address that was generated.
SENDS_MESSAGES = "/channels/"


def test_no_request_gets_a_server_error(admin, engineer, stream, request):
    admin.push(
        stream, readings(30, label="normal") + readings(30, 5, start=30, label="cold") + readings(30, 9, start=60)
    )
    entry = admin.call("POST", "streams/deck/imports/", "time,f1,f2\n2024-02-01,1,2\n").json()
    settle()
    existing = {
        "stream": "deck",
        "structure": "bridge",
        "record": admin.records(stream)[0]["id"],
        "state": admin.get("streams/deck/states/")[0]["id"],
        "query": admin.next_query(stream)["id"],
        "upload": admin.post("uploads/", {"name": "a.csv", "size": 1})["id"],
        "user": engineer.user.pk,
        "entry": entry["id"],
        "job": entry["job"],
    }
    # As Django's own test client does, so that the test's transaction survives each request.
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
        request.addfinalizer(lambda signal=signal: signal.connect(close_old_connections))
    schema, application = schemathesis.openapi.from_dict(document()), get_wsgi_application()
    schema.app = application
    operations = [result.ok() for result in schema.get_all_operations() if SENDS_MESSAGES not in result.ok().path]
    failures, statuses = {}, set()

    for operation in operations:
        known = {name: value for name, value in existing.items() if f"{{{name}}}" in operation.path}

        @seed(0)
        @settings(
            max_examples=int(os.environ.get("SHM_FUZZ_EXAMPLES", 3)),
            phases=[Phase.generate],
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(strategies.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))
        def send(case):
            case.path_parameters = (case.path_parameters or {}) | known  # noqa: B023 (called within the loop)
            with transaction.atomic():
                response = case.call(base_url="http://localhost", headers={"Authorization": f"Bearer {admin.secret}"})
                transaction.set_rollback(True)
            statuses.add(response.status_code)
            if response.status_code >= 500:
                failures[case.operation.label] = (case.path_parameters, case.query, case.body)

        send()

    assert not failures
    assert len(operations) > 50
    assert {200, 201, 400} <= statuses
