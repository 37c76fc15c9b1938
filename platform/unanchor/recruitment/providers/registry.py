"""The table of providers. Each is imported on first use, so that commands start quickly."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unanchor.recruitment.providers.provider import Provider

DEFAULT_PROVIDER = "link"
"""How people come to a study that has been launched on no service."""

# Each name is a folder of this package, whose provider.py defines PROVIDER.
PROVIDER_NAMES = ("prolific", DEFAULT_PROVIDER, "mturk")


def provider_named(name: str) -> "Provider":
    provider: Provider = import_module(f"{__package__}.{name}.provider").PROVIDER
    return provider


def all_providers() -> dict[str, "Provider"]:
    return {name: provider_named(name) for name in PROVIDER_NAMES}
