import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="asks GNU OpenMP")
def test_the_threads_of_scikit_learn_sleep_while_they_wait():
    usual = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "GOMP_"))}
    command = [sys.executable, "-c", "import sushi, sklearn"]
    run = subprocess.run(command, env=usual | {"OMP_DISPLAY_ENV": "verbose"}, capture_output=True, text=True)
    assert "GOMP_SPINCOUNT = '0'" in run.stderr
