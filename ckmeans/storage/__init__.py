"""Model files: a ZIP of JSON and plain arrays, with no pickle. See docs/model-files.md."""

from .model_file import load, save

__all__ = ["load", "save"]
