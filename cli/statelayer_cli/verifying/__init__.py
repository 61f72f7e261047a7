"""The parts of the `verify` command."""
