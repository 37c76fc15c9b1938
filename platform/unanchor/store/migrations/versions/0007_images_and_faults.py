"""Images move out of the snapshots; an ordering's faults and replacements are recorded."""

import hashlib
import io
import json
import zipfile

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("presentations", sa.Column("fault", sa.Text()))
    has_fault = sa.text("fault IS NOT NULL")
    op.create_index(
        "ix_presentations_fault",
        "presentations",
        ["fault"],
        sqlite_where=has_fault,
        postgresql_where=has_fault,
    )
    op.create_table(
        "replacements",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("ordering", sa.Text(), nullable=False),
        sa.Column("source", sa.LargeBinary(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_replacements")),
    )
    images = op.create_table(
        "images",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_images")),
    )
    snapshots = sa.table(
        "snapshots", sa.column("fingerprint", sa.Text()), sa.column("content", sa.LargeBinary())
    )
    for fingerprint in op.get_bind().scalars(sa.select(snapshots.c.fingerprint)).all():
        _move_images(snapshots, fingerprint, images)


def _move_images(snapshots: sa.TableClause, fingerprint: str, images: sa.Table) -> None:
    connection, is_this = op.get_bind(), snapshots.c.fingerprint == fingerprint
    stored = connection.execute(sa.select(snapshots.c.content).where(is_this)).scalar_one()
    digests, rest = {}, io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(stored)) as old:
        with zipfile.ZipFile(rest, "w") as new:
            for member in old.infolist():
                folder, _, path = member.filename.partition("/")
                if folder == "images":
                    digests[path] = hashlib.sha256(old.read(member)).hexdigest()
                else:
                    new.writestr(member.filename, old.read(member), member.compress_type)
            new.writestr("images.json", json.dumps(digests))
        # First, so that SQLite fills the pages that this frees.
        connection.execute(sa.update(snapshots).where(is_this).values(content=rest.getvalue()))
        held = set(connection.scalars(sa.select(images.c.key)))
        for key, path in {digest[:32]: path for path, digest in digests.items()}.items():
            if key not in held:
                kind = path.rpartition(".")[2].lower().replace("jpg", "jpeg")
                row = {"media_type": f"image/{kind}", "content": old.read(f"images/{path}")}
                connection.execute(sa.insert(images), row | {"key": key})
