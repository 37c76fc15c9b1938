"""Items' images. Each is stored once, however many snapshots show it, and read when asked for."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from unanchor.errors import UnanchorError
from unanchor.store.schema import images
from unanchor.study.snapshot import Snapshot

_IMAGE = select(images.c.media_type, images.c.content).where(images.c.key == bindparam("key"))


class Image(NamedTuple):
    media_type: str
    content: bytes


def read_image(connection: Connection, key: str) -> Image | None:
    row = connection.execute(_IMAGE, {"key": key}).first()
    return Image(*row) if row else None


def stored_keys(connection: Connection) -> set[str]:
    return set(connection.scalars(select(images.c.key)))


def add_images(connection: Connection, snapshot: Snapshot, root: Path) -> int:
    """Copy in those that are missing, one at a time, and return how many."""
    held = stored_keys(connection)
    missing = {key: name for name, key in snapshot.image_keys.items() if key not in held}
    for key, name in missing.items():
        content = (path := root / name).read_bytes()
        if hashlib.sha256(content).hexdigest() != snapshot.images[name]:
            raise UnanchorError(f"{path}: changed while the study was being read. Try again.")
        kind = path.suffix[1:].lower().replace("jpg", "jpeg")
        row = {"key": key, "media_type": f"image/{kind}", "content": content}
        connection.execute(insert(images), row)
    return len(missing)


def drop_images(connection: Connection, keys: Collection[str]) -> None:
    for key in keys:
        connection.execute(delete(images).where(images.c.key == key))
