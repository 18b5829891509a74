import atexit
import os
import shutil
import tempfile

os.environ["SHM_DATA_DIR"] = tempfile.mkdtemp(prefix="shm-tests-")
os.environ.pop("REDIS_URL", None)
atexit.register(shutil.rmtree, os.environ["SHM_DATA_DIR"], ignore_errors=True)

from shm_app.settings import *  # noqa: F403
from shm_app.settings import DATA_DIR, DATABASES

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, because threads share it and its locking is part of what is tested.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
