"""How kernels are compiled, and the arrays that pass between them."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_compile = functools.partial(numba.njit, nogil=True, cache=True, error_model="numpy")


def kernel(function: _Function) -> _Function:
    """Compile a function to run without the GIL, and cache it on disk.

    Kernels are serial, and `threads.spread` runs them side by side: a second parallel Numba
    kernel beside napari's own can abort the process.
    """
    return cast("_Function", _compile(function))


def summing_kernel(function: _Function) -> _Function:
    """Compile a kernel that may reorder its additions, so that its sums use vector instructions."""
    return cast("_Function", _compile(function, fastmath={"reassoc", "contract"}))
