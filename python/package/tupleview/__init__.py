"""Random rows from checksummed files, by number or by key, as Python values or as Arrow."""

import importlib
import os
from types import ModuleType

from . import _native
from ._dataset import Dataset
from ._native import Batches, Error, Rows, Schema, open
from ._write import write

__all__ = ["Batches", "Dataset", "Error", "Rows", "Schema", "open", "write"]

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_native.before_fork,
        after_in_parent=lambda: _native.after_fork(False),
        after_in_child=lambda: _native.after_fork(True),
    )


def __getattr__(name: str) -> ModuleType:
    # Only those who use it need pyspark.
    if name == "spark":
        return importlib.import_module(".spark", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
