"""What the code assumes of its libraries' private parts. The browser's share is in tests/browser."""

import re
from importlib.metadata import requires

import numba
import pytest
from dash import Dash, html

from sushi.compiled.jit import helper, kernel
from sushi_dashboard.internals import REACT, choose_react


def test_dash_serves_the_chosen_react():
    choose_react()
    app = Dash(__name__)
    app.layout = html.Div()
    served = set(re.findall(r"/react(?:-dom)?@(\d+)", app.server.test_client().get("/").text))
    assert served == {REACT.partition(".")[0]}, "Dash chooses React differently: see internals.choose_react"


def test_numba_keys_its_cache_as_assumed():
    def nothing():
        pass

    index = numba.njit(cache=True)(nothing)._cache._cache_file
    assert {"_source_stamp", "_version"} <= set(vars(index)), (
        "Numba keys its cache differently: see jit._KernelCache"
    )
    for method in ("_load_overload", "_guard_against_spurious_io_errors"):
        assert hasattr(kernel(nothing)._cache, method), (
            "Numba loads its cache differently: see jit._KernelCache"
        )
    assert kernel(nothing)._cache._cache_file._version != index._version


def test_numba_makes_machine_code_only_of_kernels():
    @helper
    def doubled(number):
        return 2 * number

    @kernel
    def summed(number):
        return doubled(number) + doubled(number + 1)

    summed._cache.disable()
    assert summed(4) == 18
    for function, has_code in (summed, True), (doubled, False):
        (compiled,) = function.overloads.values()
        assert bool(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)) == has_code, (
            "Numba builds its libraries differently: see compiled/libraries.py"
        )


def test_pyspark_keeps_its_gateway_as_assumed():
    pyspark = pytest.importorskip("pyspark", reason="needs the spark extra")
    assert hasattr(pyspark.SparkContext, "_gateway"), "PySpark keeps Java elsewhere: see spark/session.py"


@pytest.mark.parametrize("library", ["dash", "dash-cytoscape", "numba"])
def test_those_libraries_are_pinned(library):
    assert any(line.startswith(f"{library}==") for line in requires("sushi-dashboard"))
