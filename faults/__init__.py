"""A mixed load under injected faults, and a checker of what the clients saw. `docs/guarantees.md` has the method."""
