"""Real programs as child processes, each with its data in a given folder and its port on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import redis

from tests.programs import required


def free_port():
    """Below the range that outgoing connections use, so that it is still free after a restart."""
    while True:
        port = 20_000 + int.from_bytes(os.urandom(2)) % 12_000
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_until(condition, what, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(0.05)
    return value


class Process:
    """A program that can be killed and started again. Its output goes to the file `log`."""

    def __init__(self, command, log, *, answers=lambda: True, stop_signal=signal.SIGTERM, **options):
        self.command, self.log, self.options = [str(word) for word in command], log, options
        self.answers, self.stop_signal = answers, stop_signal
        self.child = None

    def start(self):
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **self.options
            )
        return self

    def wait(self):
        """Until it answers."""
        wait_until(lambda: self.child.poll() is not None or self.answers(), self.log.stem)
        if self.child.poll() is not None:
            raise RuntimeError(f"{self.log.stem} ended:\n{self.log.read_text()[-3000:]}")
        return self

    def family(self):
        if self.child is None or self.child.poll() is not None:
            return []
        parent = psutil.Process(self.child.pid)
        return [parent, *parent.children(recursive=True)]

    def signal(self, number):
        for member in self.family():
            with suppress(psutil.NoSuchProcess):
                member.send_signal(number)

    def kill(self):
        """kill -9 of the program and its children, as when its container dies."""
        if not self.family():
            return
        self.child.send_signal(signal.SIGSTOP)  # so that it starts no child meanwhile
        family = self.family()
        self.signal(signal.SIGKILL)
        self.child.wait()
        wait_until(lambda: not any(map(_alive, family)), f"the end of {self.log.stem}")

    def stop(self):
        """Ask it to end, and give its exit status."""
        if self.family():
            self.signal(signal.SIGCONT)
            self.child.send_signal(self.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                self.child.wait(30)
            self.kill()
        return self.child and self.child.returncode

    def cpu_seconds(self):
        return self._total(lambda member: sum(member.cpu_times()[:4]))

    def megabytes(self):
        """Memory that processes share is counted once."""
        return self._total(lambda member: member.memory_full_info().pss) / 2**20

    def _total(self, measure):
        total = 0
        for member in self.family():
            with suppress(psutil.NoSuchProcess):
                total += measure(member)
        return total


def _alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Redis(Process):
    def __init__(self, folder, arguments):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        self.client = redis.Redis.from_url(self.url, socket_timeout=1, retry=None)
        command = [required("redis-server"), *arguments, "--bind", "127.0.0.1", "--port", port]
        super().__init__(command, folder / "redis.log", answers=self._answers, cwd=folder)

    def _answers(self):
        with suppress(redis.RedisError):
            return self.client.ping()
        return False


class PostgreSQL(Process):
    """An empty server. `remove` stops it and deletes its files."""

    def __init__(self, arguments):
        program, port = Path(required("initdb")).resolve(), free_port()
        # It refuses to run as root, and another user cannot enter root's temporary folders.
        self.folder = Path(tempfile.mkdtemp(prefix="shm-postgresql-"))
        options = {"cwd": self.folder}
        password = self.folder / "password"
        password.write_text(os.urandom(16).hex())
        if os.geteuid() == 0:
            options["user"] = "nobody"
            shutil.chown(self.folder, "nobody")
            shutil.chown(password, "nobody")
        self.url = f"postgresql://shm:{password.read_text()}@127.0.0.1:{port}/postgres"
        login = ["--username=shm", "--auth=scram-sha-256", f"--pwfile={password}"]
        setup = [program, "-D", "data", *login, "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run(setup, check=True, stdout=subprocess.DEVNULL, **options)
        command = [program.with_name("postgres"), *arguments, "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""]
        log = self.folder / "postgres.log"
        super().__init__(command, log, answers=self._answers, stop_signal=signal.SIGINT, **options)

    def start(self):
        # A killed server leaves this behind, and its number may by now be another process's.
        (self.folder / "data/postmaster.pid").unlink(missing_ok=True)
        return super().start()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def _answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True
        return False
