"""The folders that may act for the study."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("study", sa.Column("homes", sa.JSON()))
