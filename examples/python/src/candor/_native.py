"""The compiled module for this CPU."""

import os
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

from . import _cpu

__all__ = ["core"]


def _load() -> ModuleType:
    built = [name for name in ("avx512", "avx2", "baseline") if find_spec(f"candor._core_{name}")]
    usable = [name for name in built if _cpu.supports(name)]
    if not usable:
        raise ImportError(
            f"candor was built for {' and '.join(built)}, which this CPU lacks: "
            "install a wheel, or build it again here"
        )
    chosen = os.environ.get("CANDOR_INSTRUCTION_SET") or usable[0]
    if chosen not in usable:
        raise ImportError(
            f"CANDOR_INSTRUCTION_SET is {chosen!r}, but here it must be one of {', '.join(usable)}"
        )
    if _cpu.links_cuda and find_spec("torch"):
        # The first cuBLAS to be loaded serves both, and PyTorch needs its own.
        import_module("torch")
    return import_module(f"candor._core_{chosen}")


if TYPE_CHECKING:
    from . import _core as core
else:
    core = _load()
