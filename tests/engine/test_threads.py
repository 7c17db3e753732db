import threading

import pytest

from sushi.compiled.threads import each, in_stretches


def test_results_come_in_order_also_from_work_within_work():
    assert each(lambda n: sum(each(lambda m: m * n, range(4), 3)), range(50), 3) == [6 * n for n in range(50)]
    assert in_stretches(lambda start, stop: (start, stop), 7, 3) == [(0, 2), (2, 4), (4, 7)]


def test_a_failure_on_another_thread_reaches_the_caller():
    caller, has_failed = threading.current_thread(), threading.Event()

    def work(_):
        if threading.current_thread() is caller:
            return has_failed.wait(60)
        has_failed.set()
        raise ValueError("on a helper")

    with pytest.raises(ValueError, match="on a helper"):
        each(work, range(2), 2)
