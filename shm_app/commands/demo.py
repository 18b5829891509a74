"""Serve a live simulated bridge from a temporary data folder, and print a sign-in link."""

import argparse
import os
import tempfile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s; 0 takes any free port")


def run(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="shm-demo-", ignore_cleanup_errors=True) as folder:
        # Whatever real deployment the environment names, the demo neither writes to it nor mails from it.
        for name in [name for name in os.environ if name.startswith("SHM_") or name in ("DATABASE_URL", "REDIS_URL")]:
            del os.environ[name]
        os.environ["SHM_DATA_DIR"] = folder
        from shm_app import server

        server.serve("127.0.0.1", options.port, _open)


def _open(address: str) -> None:
    from shm_app import demo  # which needs Django set up, on the demo's folder

    link = demo.start(address)
    print("A simulated bridge is sending records. Ctrl+C stops the demo and discards its data. Sign in once at:")
    print(address + link, flush=True)
