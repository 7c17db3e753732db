"""Find the frequent patterns in customer or basket data at every level, summarise them, and act on them."""

import os as _os
import typing as _typing

import lazy_loader

__version__ = "0.2.0"

# The threads of scikit-learn and of NumPy would spin while they wait, and take the cores from other work.
# That makes a forecast up to several times slower. The libraries read these once, when they are loaded.
_os.environ.setdefault("OMP_WAIT_POLICY", "passive")
_os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")

# So that `import sushi` and `sushi --help` do not wait for Numba.
_imported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> _typing.Any:
    found = _imported(name)
    if not isinstance(found, type):
        from sushi.arguments import checked

        found = globals()[name] = checked(found)
    return found
