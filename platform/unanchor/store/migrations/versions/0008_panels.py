"""Review panels: sittings, files that were given back, reviewers, and further reviews."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("presentations", sa.Column("sitting", sa.Integer()))
    op.add_column("presentations", sa.Column("ending", sa.Text()))
    op.create_table(
        "reviewers",
        sa.Column("participant_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.Column("sitting", sa.Integer(), nullable=False),
        sa.Column("rest", sa.Text()),
        sa.Column("called_at", sa.Double()),
        sa.Column("handed_on_at", sa.Double()),
        sa.ForeignKeyConstraint(
            ["participant_id"], ["participants.id"], name=op.f("fk_reviewers_participant_id")
        ),
        sa.PrimaryKeyConstraint("participant_id", name=op.f("pk_reviewers")),
    )
    op.create_table(
        "further_reviews",
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("wanted", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("mode", "item", name=op.f("pk_further_reviews")),
    )
