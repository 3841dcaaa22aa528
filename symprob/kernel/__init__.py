"""The trusted checks. Only code in this package can construct a `Theorem`."""

from symprob.kernel.equalities import Kernel
from symprob.kernel.theorem import SideConditionError, Theorem, UnsoundClaimError, create_remark

__all__ = ["Kernel", "SideConditionError", "Theorem", "UnsoundClaimError", "create_remark"]
