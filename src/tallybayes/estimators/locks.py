"""A lock for each estimator, so that threads which change one take turns.

The locks are kept apart from the estimators, which can therefore be pickled and copied.
"""

from __future__ import annotations

import os
from threading import RLock
from weakref import WeakKeyDictionary

_LOCKS: WeakKeyDictionary[object, RLock] = WeakKeyDictionary()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_LOCKS.clear)  # The child lacks the threads that hold them.


def lock_of(estimator: object) -> RLock:
    """The lock to hold from reading an estimator's model until its successor is stored."""
    return _LOCKS.setdefault(estimator, RLock())
