"""Ratings and labels as answers, with a confidence and a comment."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("presentations", sa.Column("rating", sa.Double(), nullable=True))
    op.add_column("presentations", sa.Column("choice", sa.Text(), nullable=True))
    op.add_column("presentations", sa.Column("confidence", sa.Integer(), nullable=True))
    op.add_column("presentations", sa.Column("comment", sa.Text(), nullable=True))
