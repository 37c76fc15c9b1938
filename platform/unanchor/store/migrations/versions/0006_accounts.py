"""One account for each person: several payments for a purpose, and what the service last said."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

STATUSES = "'sending', 'uncertain', 'sent', 'offered', 'paid', 'failed', 'rejected', 'waived'"


def upgrade() -> None:
    with op.batch_alter_table("payments") as payments:
        payments.add_column(sa.Column("number", sa.Integer(), nullable=False, server_default="1"))
        payments.add_column(
            sa.Column("earned_cents", sa.BigInteger(), nullable=False, server_default="0")
        )
        payments.drop_constraint(op.f("pk_payments"), type_="primary")
        payments.create_primary_key(op.f("pk_payments"), ["mode", "person", "purpose", "number"])
        payments.drop_constraint(op.f("ck_payments_known_status"), type_="check")
        payments.create_check_constraint(
            op.f("ck_payments_known_status"), f"status IN ({STATUSES})"
        )
    op.execute("UPDATE payments SET earned_cents = cents")
    # A reward that did not go by approval was paid less the part payment.
    op.execute(
        """UPDATE payments SET earned_cents = cents + coalesce((
            SELECT part.cents FROM payments AS part
            WHERE part.mode = payments.mode AND part.person = payments.person
            AND part.purpose = 'part payment' AND part.status NOT IN ('failed', 'waived')
        ), 0) WHERE purpose = 'reward' AND method <> 'approval'"""
    )
    op.execute("UPDATE payments SET purpose = 'reward', number = 2 WHERE purpose = 'late approval'")

    op.add_column(
        "launches", sa.Column("is_offered", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    op.add_column("launches", sa.Column("audited_at", sa.Double(), nullable=True))
    op.create_table(
        "submissions",
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("mode", "person", name=op.f("pk_submissions")),
    )
    op.create_table(
        "past_terms",
        sa.Column("until", sa.Double(), nullable=False),
        sa.Column("terms", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("until", name=op.f("pk_past_terms")),
    )
