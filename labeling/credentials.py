"""API tokens and sensor keys. Each is shown once; being long and random, it needs no slow hash."""

import hashlib
import secrets

from labeling import audit, sql
from labeling.locks import writing
from labeling.models import SensorKey, Stream, Token, User

TOKEN_PREFIX, KEY_PREFIX = "shm_user_", "shm_sensor_"


def issue_token(user: User, name: str) -> tuple[Token, str]:
    secret = TOKEN_PREFIX + secrets.token_hex(20)
    with writing():
        audit.log(user, "created token", name=name)
        return user.tokens.create(name=name, digest=digest(secret)), secret


def issue_key(stream: Stream, name: str, user: User | None) -> tuple[SensorKey, str]:
    secret = KEY_PREFIX + secrets.token_hex(20)
    with writing():
        audit.log(user, "created sensor key", stream, name=name)
        return stream.keys.create(name=name, digest=digest(secret)), secret


def revoke(credential: Token | SensorKey, user: User) -> None:
    with writing():
        if isinstance(credential, SensorKey):
            audit.log(user, "revoked sensor key", credential.stream, name=credential.name)
        else:
            audit.log(user, "revoked token", name=credential.name)
        credential.delete()


def identify(secret: str) -> User | SensorKey | None:
    if secret.startswith(KEY_PREFIX):
        return next(iter(sql.select(SensorKey, "digest = %s", digest(secret))), None)
    owner = "is_active AND id = (SELECT user_id FROM labeling_token WHERE digest = %s)"
    return next(iter(sql.select(User, owner, digest(secret))), None)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
