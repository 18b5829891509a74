"""Both deployments as real processes, for tests and benchmarks.

with Embedded() as site:  # or Cluster(), which runs the commands of docker-compose.yml
    sensor = site.add_stream("deck")
    sensor.post("streams/deck/records/", records)
    site.settle()
"""

import http.client
import json
import os
import re
import shlex
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg
import yaml

from tests.processes import PostgreSQL, Process, Redis, free_port, wait_until

ROOT = Path(__file__).parent.parent
PROGRAMS = Path(sys.executable).parent
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
UNREACHABLE = (OSError, http.client.HTTPException)


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body) if self.body else None


@dataclass
class Http:
    """`call` gives the reply; `get` and `post` expect success and give its JSON. Each request connects anew."""

    port: int
    secret: str = ""

    def call(self, method, path, body=None, **headers):
        path = path if path.startswith("/") else f"/api/v1/{path}"
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"} | {k.replace("_", "-"): v for k, v in headers.items()}
        if self.secret:
            headers["Authorization"] = f"Bearer {self.secret}"
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as link:
            link.request(method, path, data, headers)
            response = link.getresponse()
            return Reply(response.status, response.headers, response.read())

    def _succeed(self, method, path, body=None):
        reply = self.call(method, path, body)
        assert reply.status < 300, (method, path, reply.status, reply.body[:300])
        return reply.json()

    def get(self, path):
        return self._succeed("GET", path)

    def post(self, path, body=None):
        return self._succeed("POST", path, body)

    def answers(self):
        with suppress(*UNREACHABLE):
            return self.call("GET", "/healthz").status == 200
        return False


class Site:
    """`processes` has each program by name, `admin` is a client, and `env` is what the programs run with."""

    def __init__(self, **variables):
        self.variables, self.processes, self.port = variables, {}, free_port()

    def __enter__(self):
        with ExitStack() as self._cleanup:
            self.folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="shm-site-")))
            self.env = clean_environment(self.folder / "data")
            self.start()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, failure, *_):
        for name, process in self.processes.items() if failure else ():
            print(f"--- the end of the log of {name}\n{process.log.read_text()[-3000:]}", file=sys.stderr)
        self._cleanup.close()

    def run(self, name, command, **options):
        command = [PROGRAMS / command[0], *command[1:]]
        process = Process(command, self.folder / f"{name}.log", env=self.env, cwd=self.folder, **options)
        self.processes[name] = process.start()
        self._cleanup.callback(process.kill)
        return process

    def shm(self, *arguments, check=True):
        return shm(self.env, *arguments, check=check)

    def add_user(self, name, role):
        return Http(self.port, self.shm("adduser", name, "--role", role, "--token").stdout.split()[-1])

    def add_engineers(self, count, prefix="engineer"):
        """All in one command, which spares each its start-up."""
        script = (
            "from labeling import credentials; from labeling.models import Role, User\n"
            f"for number in range({count}):\n"
            f"    user = User.objects.create_user('{prefix}-' + str(number), role=Role.ENGINEER)\n"
            "    print(credentials.issue_token(user, 'test')[1])"
        )
        return [Http(self.port, token) for token in self.shm("shell", "-v0", "-c", script).stdout.split()]

    def add_stream(self, slug, features=("f1", "f2"), **settings):
        """Gives a client with the stream's sensor key."""
        self.admin.post("streams/", {"slug": slug, "features": list(features), **settings})
        return Http(self.port, self.admin.post(f"streams/{slug}/keys/", {"name": "test"})["key"])

    def settle(self, seconds=120):
        """Wait until no stream has background work left, the rescoring of its history included."""
        busy = "SELECT 1 FROM labeling_stream WHERE changes <> caught_up OR (label_count > 0 AND revisited < stateless)"
        with self.connect() as database:
            wait_until(lambda: not database.execute(busy).fetchall(), "the streams to settle", seconds)

    def sql(self, query):
        with self.connect() as database:
            return database.execute(query).fetchall()


class Embedded(Site):
    """`shm serve` on SQLite. Keyword arguments are environment variables."""

    def start(self):
        self.env |= self.variables
        self.admin = self.add_user("admin", "admin")
        self.run("web", ["shm", "serve", "--port", self.port], answers=Http(self.port).answers).wait()

    def connect(self):
        return closing(sqlite3.connect(self.folder / "data/shm.sqlite3", timeout=60))


class Cluster(Site):
    """The services of docker-compose.yml, with only their addresses changed. Keyword arguments are its `.env`."""

    def start(self):
        self.variables |= {"POSTGRES_PASSWORD": "unused", "SHM_SECRET_KEY": os.urandom(32).hex()}
        redis = Redis(self.folder, self._command("redis")[1:])
        postgres = PostgreSQL(self._command("postgres")[1:])
        self._cleanup.callback(postgres.remove)
        self._cleanup.callback(redis.kill)
        self.processes |= {"postgres": postgres.start().wait(), "redis": redis.start().wait()}
        self.env |= {name: self._filled(value) for name, value in SERVICES["web"]["environment"].items()}
        self.env |= {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        self.shm(*self._command("migrate")[1:])
        web = self.add_web("web", self.port)
        for name in ("worker", "jobs", "beat"):
            self.run(name, self._command(name))
        self.admin = self.add_user("admin", "admin")
        web.wait()

    def add_web(self, name, port):
        loopback = ["--host", "127.0.0.1", "--port", port]
        return self.run(name, [*self._command("web"), *loopback], answers=Http(port).answers)

    def connect(self):
        return psycopg.connect(self.env["DATABASE_URL"], autocommit=True)

    def _command(self, service):
        return shlex.split(self._filled(SERVICES[service]["command"]))

    def _filled(self, text):
        return re.sub(r"\$\{(\w+):[-?]([^}]*)\}", lambda found: self.variables.get(found[1], found[2]), text)


def clean_environment(data_folder):
    """This process's environment, without anything that would lead a child to other data or other settings."""
    ours = ("SHM_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "CELERY_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {"SHM_DATA_DIR": str(data_folder)}


def shm(env, *arguments, check=True):
    done = subprocess.run([PROGRAMS / "shm", *map(str, arguments)], env=env, capture_output=True, text=True)
    assert not (check and done.returncode), done.stderr
    return done
