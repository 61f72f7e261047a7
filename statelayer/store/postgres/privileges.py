"""Shuts a host's public roles out of statelayer's tables and functions.

Hosts such as Supabase serve a schema over HTTP as the roles `anon` and `authenticated`, and grant them every new
table by default. No other role is touched, since default grants are also how an application's role gets its rights.
"""

import sqlalchemy

from statelayer.logs import logger
from statelayer.store.schema import metadata

log = logger(__name__)

PUBLIC_ROLES = ("anon", "authenticated")
FUNCTIONS = ("state_epoch", "state_locked_epoch", "state_events_refuse", "state_read_pages_refuse", "state_feed_refuse")

_OURS = """WITH home AS (SELECT relnamespace AS schema FROM pg_class WHERE oid = to_regclass('state_heads')),
    ours AS (
        SELECT 'TABLE' AS kind, oid, oid::regclass::text AS name, relowner AS owner, relacl AS acl
        FROM pg_class, home WHERE relnamespace = schema AND relname = ANY (:tables)
        UNION ALL
        SELECT 'FUNCTION', oid, oid::regprocedure::text, proowner, proacl
        FROM pg_proc, home WHERE pronamespace = schema
            AND (proname = ANY (:functions) OR oid = to_regprocedure('epoch(state_meta)'))),
    public_roles AS (SELECT oid, rolname FROM pg_roles WHERE rolname = ANY (:roles) AND rolname <> current_user)"""
# Only what is granted, and can be revoked, is listed. So any role may migrate a database that needs nothing.
_REVOCATIONS = f"""{_OURS}
    SELECT DISTINCT format('REVOKE ALL ON %s %s FROM %I CASCADE', kind, name, rolname)
    FROM ours, aclexplode(acl) AS given, public_roles
    WHERE given.grantee = public_roles.oid AND given.grantee <> owner AND pg_has_role(owner, 'USAGE')
        AND current_setting('transaction_read_only') = 'off'"""
_STILL_ADMITTED = f"""{_OURS}
    SELECT DISTINCT rolname::text FROM ours, public_roles
    WHERE kind = 'TABLE' AND has_table_privilege(public_roles.oid, ours.oid, 'SELECT, INSERT, UPDATE, DELETE')"""


def shut_out_public_roles(connection: sqlalchemy.Connection) -> None:
    """Revokes what the public roles were granted, and warns if they can still reach a table in some other way."""
    names = {"tables": [*metadata.tables, "state_version"], "functions": FUNCTIONS, "roles": PUBLIC_ROLES}
    for statement in connection.scalars(sqlalchemy.text(_REVOCATIONS), names).all():
        connection.exec_driver_sql(statement)
    for role in connection.scalars(sqlalchemy.text(_STILL_ADMITTED), names):
        log.warning(
            "a public role can still use the tables: migrate as their owner, and revoke what it has through PUBLIC "
            "or another role",
            role=role,
        )
