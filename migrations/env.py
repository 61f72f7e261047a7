"""Alembic's entry point. statelayer passes in a connection whose transaction already holds the schema's lock."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], version_table="state_version", transactional_ddl=True
)
context.run_migrations()
