"""The same work, done with other libraries. Each commit is durable, as ours are."""
