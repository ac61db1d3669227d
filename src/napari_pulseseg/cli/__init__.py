"""The `pulseseg` command."""
