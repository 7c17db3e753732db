"""Speed and memory, each topic measured against its peers in one run."""

import sushi  # noqa: F401 (before NumPy, as in a command, so that its settings for threads hold)
