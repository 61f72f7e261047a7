"""What a process keeps alive for a database: the committer, the definitions in force, and wake-ups."""
