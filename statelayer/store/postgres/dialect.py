"""The SQLAlchemy dialect for which every PostgreSQL statement is compiled."""

from sqlalchemy.dialects.postgresql import asyncpg

DIALECT = asyncpg.dialect()  # type: ignore[no-untyped-call]
