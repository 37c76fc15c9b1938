"""Each person's number of feedback and break pages, apart from their steps."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column(
        "participants", sa.Column("pauses", sa.Integer(), nullable=False, server_default="0")
    )
