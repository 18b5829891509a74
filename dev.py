"""Set up `.venv` with the pinned dependencies, then run a command in it.

python3 dev.py demo    # or any other `shm` command
python3 dev.py test    # further arguments go to pytest
python3 dev.py         # only set up
"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(pins: str) -> None:
    """Install a file of pins and the project, unless that very file was installed before."""
    wanted = (ROOT / pins).read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    stamp = ENVIRONMENT / f"installed-{pins}"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing {pins} into .venv, which takes a minute or two the first time.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "-r", ROOT / pins, "-e", ROOT], stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_bytes(wanted)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before anything has checked the version
        sys.exit("SHM Labeler needs Python 3.11 or newer.")
    testing = arguments[:1] == ["test"]
    install("requirements-dev.txt" if testing or not arguments else "requirements.txt")
    if not arguments:
        return
    if testing:
        os.chdir(ROOT)
    words = ["-m", "pytest", "-n", "auto", *arguments[1:]] if testing else [str(ROOT / "manage.py"), *arguments]
    if os.name == "nt":  # which has no exec
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.exit(subprocess.call([PYTHON, *words]))
    os.execv(PYTHON, [str(PYTHON), *words])


if __name__ == "__main__":
    main(sys.argv[1:])
