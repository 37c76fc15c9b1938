"""One thing to be judged."""

from dataclasses import dataclass, field

from unanchor.responses.kind import Value


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    fields: dict[str, str]
    """What participants see, by the names and in the order of `[items] show`."""
    truth: Value | None = None
    """The right answer, in the form that the study's answers have."""
    group: str | None = None
    image: str | None = None
    """A path relative to the study folder."""
    image_description: str | None = None
    explanation: str | None = None
    """Shown with feedback."""
    extra: dict[str, str] = field(default_factory=dict)
    """The columns that only some conditions show."""

    def shown(self, names: list[str] | None) -> dict[str, str]:
        """What a condition with this `show` presents."""
        if names is None:
            return self.fields
        texts = self.fields | self.extra
        return {name: texts[name] for name in names}
