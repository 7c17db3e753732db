import weakref

from sushi.memory import remembered


class Owner:
    pass


def test_the_latest_results_are_kept_and_go_with_their_owner():
    calls = []

    @remembered(2)
    def result(owner, number):
        calls.append(number)
        return Owner()

    owner, other = Owner(), Owner()
    for number in (1, 2, 1, 3, 2, 1):
        last = weakref.ref(result(owner, number))
    assert calls == [1, 2, 3, 1]
    assert result(other, 1) is not last()
    del owner
    assert last() is None
