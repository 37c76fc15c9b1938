"""Which browser answered, requests to withdraw, and a trial key that can be replaced."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("participants", sa.Column("withdrawal_requested_at", sa.Double()))
    op.add_column("presentations", sa.Column("restarted", sa.Integer()))
    op.add_column("presentations", sa.Column("browser", sa.Integer()))
    op.add_column("responses", sa.Column("browser", sa.Integer()))
    op.add_column("study", sa.Column("signing_key", sa.Text()))
    # The single-use links that are already handed out were signed with the trial key.
    op.execute("UPDATE study SET signing_key = trial_key")
