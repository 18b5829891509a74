"""The folder that holds the embedded database and the secret key."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def default() -> Path:
    return user_data_path("shm-labeler", appauthor=False)


def opened() -> Path:
    """The folder, created if need be for its owner's eyes alone."""
    folder = Path(os.environ.get("SHM_DATA_DIR") or default()).expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def database(folder: Path) -> Path:
    """Private even in a folder that others may read. SQLite gives its other files the same permissions."""
    file = folder / "shm.sqlite3"
    if not file.exists():
        file.touch(mode=0o600)
    return file


def secret_key(folder: Path) -> str:
    file = folder / "secret-key"
    with FileLock(folder / "secret-key.lock"):  # Two first starts must agree on one key.
        file.touch(mode=0o600)
        if not file.read_text():
            file.write_text(secrets.token_urlsafe(50))
        return file.read_text()
