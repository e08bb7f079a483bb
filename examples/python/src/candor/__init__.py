"""Finds wrong labels, and trains classifiers in spite of them.

`audit` needs NumPy alone. The losses and methods are PyTorch modules, and import it on first use.
"""

from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ._native import core
from .audit import audit
from .results import Audit, LabelAudit

if TYPE_CHECKING:
    from ._method import Method
    from .data import WithIds
    from .held_out import audit_labels, held_out_probabilities
    from .losses import (
        ActivePassiveLoss,
        ClassifierConsistent,
        CrossEntropy,
        EmObjective,
        Evidential,
        Focal,
        GeneralizedCrossEntropy,
        Loss,
        MeanAbsoluteError,
        NegativeLearning,
        NormalizedCrossEntropy,
        NormalizedFocal,
        PartiallyHuberized,
        ReverseCrossEntropy,
        SparseCrossEntropy,
        SymmetricCrossEntropy,
    )
    from .methods import Consensus, DirectionAgnosticEm, Pals, Proden, RobustPll, TransitionEm
    from .neighbours import NeighbourGraph, neighbour_graph
    from .options import Mixup, Reducing, Schedule, draw_mixup

__version__ = version("candor")

CheckpointError = core.CheckpointError
has_cuda: bool = core.has_cuda
instruction_set: str = core.instruction_set

__all__ = [
    "ActivePassiveLoss",
    "Audit",
    "CheckpointError",
    "ClassifierConsistent",
    "Consensus",
    "CrossEntropy",
    "DirectionAgnosticEm",
    "EmObjective",
    "Evidential",
    "Focal",
    "GeneralizedCrossEntropy",
    "LabelAudit",
    "Loss",
    "MeanAbsoluteError",
    "Method",
    "Mixup",
    "NegativeLearning",
    "NeighbourGraph",
    "NormalizedCrossEntropy",
    "NormalizedFocal",
    "Pals",
    "PartiallyHuberized",
    "Proden",
    "Reducing",
    "ReverseCrossEntropy",
    "RobustPll",
    "Schedule",
    "SparseCrossEntropy",
    "SymmetricCrossEntropy",
    "TransitionEm",
    "WithIds",
    "audit",
    "audit_labels",
    "draw_mixup",
    "has_cuda",
    "held_out_probabilities",
    "instruction_set",
    "neighbour_graph",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("lightning", "sklearn", "transformers"):
            return import_module(f".{name}", __name__)
        if name not in __all__:
            raise AttributeError(f"module 'candor' has no attribute {name!r}")
        if find_spec("torch") is None:
            raise ImportError(f"candor.{name} needs PyTorch: pip install torch")
        parts = ("data", "held_out", "losses", "methods", "neighbours", "options")
        modules = (import_module(f".{part}", __name__) for part in parts)
        globals()[name] = next(getattr(module, name) for module in modules if hasattr(module, name))
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *(__all__ if find_spec("torch") else ())})
