"""Whole training steps: a gradient, an optimizer's update, and the state that both carry."""

from .step import train_step

__all__ = ["train_step"]
