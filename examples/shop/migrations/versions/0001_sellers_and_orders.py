"""Creates the sellers and their orders."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "sellers",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("balance_cents", sa.Integer, nullable=False),
    )
    op.create_table(
        "orders",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("seller_id", sa.String, nullable=False),
        sa.Column("cents", sa.Integer, nullable=False),
    )
