"""Predicts a job's time by running the product's own code on a virtual clock."""

from .bounds import Bound
from .prediction import Job, Prediction, predict

__all__ = ["Bound", "Job", "Prediction", "predict"]
