"""The student's own names for events, bound to the problem's."""

from symprob.checking.names.attempt import Binding
from symprob.checking.names.binder import NameBinder

__all__ = ["Binding", "NameBinder"]
