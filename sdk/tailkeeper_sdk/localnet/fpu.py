"""LiteSVM's compiled code uses an MMX register on x86-64, and leaves the x87 stack marked as full.

The thread's next sums in `long double` then give NaN, and SQLite compares integers with floats that way.
"""

import ctypes
import platform

_REGISTERS = 8
# ctypes pops the stack for a result of this type, though the function has pushed nothing.
_pop = ctypes.CFUNCTYPE(ctypes.c_longdouble)(("Py_IsInitialized", ctypes.pythonapi))
_HAS_X87 = platform.machine() == "x86_64"


def clear_fpu() -> None:
    """Call it after LiteSVM has run a transaction."""
    for _ in range(_REGISTERS if _HAS_X87 else 0):
        _pop()
