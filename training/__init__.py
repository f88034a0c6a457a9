"""Training: a loss, whole steps of an optimizer, and the new weights put back."""

from .losses import with_loss
from .step import train_step
from .updating import update

__all__ = ["train_step", "update", "with_loss"]
