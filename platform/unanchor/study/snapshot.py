"""Everything that participants can meet, in one fingerprinted piece that the database holds."""

import hashlib
import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from pydantic import BaseModel

from unanchor.responses.fields import FormField
from unanchor.responses.scale import Scale
from unanchor.responses.text import FreeText
from unanchor.study.item import Item
from unanchor.study.settings import Design
from unanchor.study.wording import WORDING


def instructions_key(condition: str) -> str:
    """Where `Snapshot.texts` holds a condition's own instructions."""
    return f"instructions.{condition}"


class Replacement(NamedTuple):
    """A corrected source for one of the study's own orderings."""

    ordering: str
    source: bytes
    reason: str
    at: float


class _Document(BaseModel):
    settings: Design
    texts: dict[str, str]
    wording: dict[str, str]
    items: list[Item]
    scores: dict[str, float]
    provenance: dict[str, Any]
    notes: list[str]
    sources: dict[str, str]


@dataclass(frozen=True)
class Snapshot:
    fingerprint: str
    settings: Design
    texts: dict[str, str]
    """Markdown, by page: consent, instructions, debrief, and a condition's own instructions."""
    wording: dict[str, str]
    items: list[Item]
    scores: dict[str, float]
    """Calibrated log-odds, by item id."""
    models: dict[str, bytes]
    images: dict[str, str]
    """Each image's SHA-256, by the path that an item names. The store holds their contents."""
    provenance: dict[str, Any]
    """Where the scores and the models came from, and the release that built this."""
    notes: list[str]
    sources: dict[str, str]
    """See `StudyFolder.sources`."""
    replacements: tuple[Replacement, ...] = ()
    """Made since it froze, and applied to `sources` and `models`, which keeps the old too."""

    @classmethod
    def of(cls, *, models: dict[str, bytes], images: dict[str, str], **parts: Any) -> Self:
        """Assemble a snapshot and take its fingerprint."""
        document = _Document(**parts)
        digest = hashlib.sha256(
            json.dumps(document.model_dump(mode="json"), sort_keys=True).encode()
        )
        for name, content in sorted(models.items()):
            digest.update(name.encode() + hashlib.sha256(content).digest())
        for name, image_digest in sorted(images.items()):
            digest.update(name.encode() + bytes.fromhex(image_digest))
        return cls(fingerprint=digest.hexdigest()[:24], models=models, images=images, **parts)

    def to_bytes(self) -> bytes:
        document = _Document(**{name: getattr(self, name) for name in _Document.model_fields})
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("study.json", document.model_dump_json(), zipfile.ZIP_DEFLATED, 1)
            archive.writestr("images.json", json.dumps(self.images))
            for name, content in self.models.items():
                archive.writestr(f"models/{name}", content)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, fingerprint: str, content: bytes) -> Self:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = dict(_Document.model_validate_json(archive.read("study.json")))
            images = json.loads(archive.read("images.json"))
            models = {
                path.removeprefix("models/"): archive.read(path)
                for path in archive.namelist()
                if path.startswith("models/")
            }
        # A later release may show a message that did not exist when this was stored.
        parts["wording"] = WORDING | parts["wording"]
        return cls(fingerprint, models=models, images=images, **parts)

    def with_replacements(self, further: Sequence[Replacement]) -> Self:
        models, sources = dict(self.models), dict(self.sources)
        for number, (name, source, *_) in enumerate(further, start=len(self.replacements) + 1):
            if name in models:  # an earlier trial's snapshot may not have it
                models[f"replaced/{number}/{name}"], models[name] = models[name], source
                sources[name.rpartition(":")[0]] = hashlib.sha256(source).hexdigest()
        made = (*self.replacements, *further)
        return replace(self, models=models, sources=sources, replacements=made)

    @property
    def seed(self) -> int:
        return self.settings.seed

    @cached_property
    def answer_fields(self) -> list[FormField]:
        """What is asked about each item."""
        response, words = self.settings.response, self.wording
        fields = [FormField("answer", response.answer_kind, self.settings.question)]
        if response.confidence:
            ends = words["confidence_low"], words["confidence_high"]
            scale = Scale(*ends, points=response.confidence_points)
            fields.append(FormField("confidence", scale, words["confidence"]))
        if response.comment:
            fields.append(FormField("comment", FreeText(), words["comment"], required=False))
        return fields

    @cached_property
    def consent_version(self) -> str:
        return hashlib.sha256(self.texts["consent"].encode()).hexdigest()[:12]

    @cached_property
    def image_keys(self) -> dict[str, str]:
        """An image's address is its digest, since its file name may give the answer away."""
        return {path: digest[:32] for path, digest in self.images.items()}

    @cached_property
    def items_by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items}
