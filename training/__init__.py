"""Training: a loss, whole steps of an optimizer, and the new weights put back."""

from .losses import with_loss
from .step import train_step

__all__ = ["train_step", "with_loss"]
