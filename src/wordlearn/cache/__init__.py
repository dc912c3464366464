"""Results that are computed once, keyed on all that they depend on."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wordlearn.cache.keys import adopt, digest, is_ours, key_of, of_file, of_module

if TYPE_CHECKING:
    from wordlearn.cache.shelf import Shelf, remembered, remembered_each, stored_or_computed, used

__all__ = [
    "Shelf",
    "adopt",
    "digest",
    "is_ours",
    "key_of",
    "of_file",
    "of_module",
    "remembered",
    "remembered_each",
    "stored_or_computed",
    "used",
]


def __getattr__(name: str) -> Any:
    """The store loads on first use, since data and models need only keys."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("wordlearn.cache.shelf"), name)
