"""Losses and methods for noisy and partial labels, as PyTorch modules."""

from ._bridge import CheckpointError
from .audit import LabelAudit, audit_labels, held_out_probabilities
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
from .methods import Consensus, DirectionAgnosticEm, Method, Pals, Proden, RobustPll, TransitionEm
from .neighbours import NeighbourGraph, neighbour_graph
from .options import Mixup, Reducing, Schedule, draw_mixup

__all__ = [
    "ActivePassiveLoss",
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
    "audit_labels",
    "draw_mixup",
    "held_out_probabilities",
    "neighbour_graph",
]
