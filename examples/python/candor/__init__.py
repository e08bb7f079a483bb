"""Losses and methods for noisy and partial labels, as PyTorch modules."""

from ._bridge import CheckpointError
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
from .methods import DirectionAgnosticEm, Method, Pals, Proden, RobustPll, TransitionEm
from .neighbours import NeighbourGraph, neighbour_graph
from .options import Mixup, Reducing, Schedule, draw_mixup

__all__ = [
    "ActivePassiveLoss",
    "CheckpointError",
    "ClassifierConsistent",
    "CrossEntropy",
    "DirectionAgnosticEm",
    "EmObjective",
    "Evidential",
    "Focal",
    "GeneralizedCrossEntropy",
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
    "draw_mixup",
    "neighbour_graph",
]
