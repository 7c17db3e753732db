"""Find the frequent patterns in customer or basket data at every level, summarise them, and act on them."""

import os as _os
import typing as _typing

import lazy_loader

__version__ = "0.2.0"

# scikit-learn's threads would spin while they wait for each other. Where other work shares the cores, that
# makes a forecast several times slower. OpenMP reads this once, when it is loaded.
_os.environ.setdefault("OMP_WAIT_POLICY", "passive")

# So that `import sushi` and `sushi --help` do not wait for Numba.
_imported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> _typing.Any:
    found = _imported(name)
    if not isinstance(found, type):
        from sushi.arguments import checked

        found = globals()[name] = checked(found)
    return found
