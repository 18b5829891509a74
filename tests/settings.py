"""The app's settings on a throwaway database: SQLite, or with SHM_TEST_POSTGRESQL=1 a PostgreSQL server."""

import atexit
import os
import shutil
import tempfile

os.environ["SHM_DATA_DIR"] = tempfile.mkdtemp(prefix="shm-tests-")
atexit.register(shutil.rmtree, os.environ["SHM_DATA_DIR"], ignore_errors=True)
for name in ("DATABASE_URL", "REDIS_URL", "SHM_URL", "SHM_EMAIL_URL", "SHM_METRICS_TOKEN", "SHM_WEBHOOK_NETWORKS"):
    os.environ.pop(name, None)

if os.environ.get("SHM_TEST_POSTGRESQL"):
    if "SHM_TEST_DATABASE_URL" not in os.environ:  # The processes of pytest-xdist inherit it, and share the server.
        from tests.processes import PostgreSQL

        server = PostgreSQL(["-c", "fsync=off", "-c", "jit=off", "-c", "max_connections=300"])
        atexit.register(server.remove)
        os.environ["SHM_TEST_DATABASE_URL"] = server.start().wait().url
    os.environ["DATABASE_URL"] = os.environ["SHM_TEST_DATABASE_URL"]

from shm_app.settings import *  # noqa: E402, F403
from shm_app.settings import DATA_DIR, DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if not os.environ.pop("DATABASE_URL", None):  # The commands that tests start have data folders of their own.
    # A file, because threads share it and its locking is part of what is tested.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
