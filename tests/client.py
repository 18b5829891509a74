"""Calling the app in process, as its users do."""

from datetime import UTC, datetime, timedelta
from unittest import mock

import numpy as np
from django.test import Client

from labeling import credentials, jobs, scoring, sweep
from labeling.models import Role, Stream, User

ORIGIN = datetime(2024, 1, 1, tzinfo=UTC)


class Api:
    """`call` gives the response; `get`, `post`, `patch` and `delete` expect success and give its JSON."""

    def __init__(self, secret=None, user=None):
        self.secret, self.user = secret, user
        self.client = Client(headers={"Authorization": f"Bearer {secret}"} if secret else {})

    def call(self, method, path, body="", content_type="application/json", **headers):
        path = path if path.startswith(("/", "http")) else f"/api/v1/{path}"
        data = self.client._encode_json(body, content_type)
        return self.client.generic(method, path, data, content_type, headers=headers)

    def _succeed(self, method, path, body=""):
        response = self.call(method, path, body)
        assert response.status_code < 300, (response.status_code, response.content)
        return response.json() if response.content else None

    def get(self, path):
        return self._succeed("GET", path)

    def post(self, path, body=""):
        return self._succeed("POST", path, body)

    def patch(self, path, body):
        return self._succeed("PATCH", path, body)

    def delete(self, path):
        return self._succeed("DELETE", path)

    def add_stream(self, slug, features=("f1", "f2"), **settings):
        self.post("streams/", {"slug": slug, "features": list(features), **settings})
        return Stream.objects.get(slug=slug)

    def push(self, stream, records):
        """Send records, and do the background work."""
        receipt = self.post(f"streams/{stream.slug}/records/", records)
        settle()
        return receipt

    def records(self, stream):
        return self.get(f"streams/{stream.slug}/records/?limit=10000")["results"]

    def next_query(self, stream, **options):
        return self.post("queue/next/", {"stream": stream.slug, **options})

    def answer(self, query, label):
        reply = self.post(f"queue/{query['id']}/label/", {"label": label})
        settle()
        return reply


def add_user(name, role="none"):
    user = User.objects.create_user(name, role=Role[role.upper()])
    return Api(credentials.issue_token(user, "test")[1], user)


def sensor_of(stream):
    return Api(credentials.issue_key(stream, "test", None)[1])


def settle():
    """Do all the background work that is waiting: jobs, then scoring."""
    for _ in range(1000):
        waiting_jobs, streams = list(jobs.due()), sweep.pending_streams()
        if not waiting_jobs and not streams:
            return
        for job in waiting_jobs:
            # The heartbeat's thread would wait for the lock that the test's own transaction holds.
            with mock.patch.object(jobs, "HEARTBEAT_SECONDS", 3600):
                jobs.run(job.pk)
        for stream_id in streams:
            scoring.advance(stream_id)
            assert not Stream.objects.filter(pk=stream_id).exclude(failure="").values_list("failure")
    raise AssertionError("The background work does not come to rest.")


def readings(count, mean=0.0, *, start=0, label=None, features=("f1", "f2"), origin=ORIGIN):
    """Simulated records a minute apart, from minute `start`, with unit noise around the mean."""
    values = np.random.default_rng(abs(start)).normal(mean, 1, (count, len(features))).tolist()
    return [
        {"time": (origin + timedelta(minutes=start + row)).isoformat(), "values": dict(zip(features, v, strict=True))}
        | ({"label": label} if label else {})
        for row, v in enumerate(values)
    ]
