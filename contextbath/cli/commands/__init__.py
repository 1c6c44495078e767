"""A module for each command, with its `SUMMARY`, `add_flags` and `run`. The workbench loads only inside `run`."""
