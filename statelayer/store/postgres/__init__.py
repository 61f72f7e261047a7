"""PostgreSQL: connections, the one statement that commits a group, and news between processes."""
