"""One module per `shm` command, each with `add_arguments` and `run`."""
