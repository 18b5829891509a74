#!/usr/bin/env python
"""The same as the installed `shm` command."""

from shm_app.cli import main

if __name__ == "__main__":
    main()
