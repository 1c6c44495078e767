"""Compaction inside a running agent: the trigger, the caller's last messages, and the archive over rounds."""
