"""PyTorch, which is optional. Training imports it from here, so its absence is always explained."""

import shlex
import subprocess
import sys

from unanchor.errors import UnanchorError

__all__ = ["Tensor", "torch"]


def _install_command() -> str:
    words = [sys.executable, "-m", "pip", "install", "torch"]
    if sys.platform == "linux":
        # Only on Linux does pip's default build bring gigabytes of CUDA libraries.
        words += ["--index-url", "https://download.pytorch.org/whl/cpu"]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


try:
    import torch
    from torch import Tensor
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise UnanchorError(
        "Fitting to a pilot needs PyTorch, which is not installed. Install its CPU build with:\n"
        f"  {_install_command()}"
    ) from None
