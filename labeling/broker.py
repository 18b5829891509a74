"""Looking into Celery's queues in Redis."""

from functools import cache
from typing import cast

import msgspec
from django.conf import settings
from redis import Redis, RedisError

SCORING, JOBS, PERIODIC = "scoring", "jobs", "periodic"
"""Each has workers of its own, so that a long job or a slow webhook never holds up scoring."""


class _Headers(msgspec.Struct):
    id: str


class _Message(msgspec.Struct):
    headers: _Headers


@cache
def _client() -> Redis:
    return Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1, retry=None)


def depths() -> dict[str, int] | None:
    """The messages in each queue, or None if Redis does not answer."""
    try:
        return {queue: _client().llen(queue) for queue in (SCORING, JOBS, PERIODIC)}
    except RedisError:
        return None


def announced() -> set[str]:
    """The ids of the wake-ups that no worker has taken yet."""
    messages = (message for queue in (SCORING, JOBS) for message in cast(list[bytes], _client().lrange(queue, 0, -1)))
    return {msgspec.json.decode(message, type=_Message).headers.id for message in messages}
