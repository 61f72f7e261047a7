"""The routes that are written by hand: irregular operations, and whatever is not an operation."""
