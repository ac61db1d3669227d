import threading
import time
import weakref

import numpy as np
import pytest

from napari_pulseseg.imaging import threads
from napari_pulseseg.imaging.progress import checkpoint, reporting, share


@pytest.fixture(autouse=True)
def four_threads(monkeypatch):
    monkeypatch.setattr(threads, "count", lambda: 4)


def test_nested_calls_finish_and_keep_their_order():
    table = threads.spread(lambda a: threads.spread(lambda b: a * b, range(20)), range(20))
    assert table == [[a * b for b in range(20)] for a in range(20)]


def test_the_first_error_is_raised_and_stops_the_other_threads():
    finished = []

    def work(item):
        if item == 1:
            raise KeyError("first")
        for _ in range(10_000):
            checkpoint()
            time.sleep(0.001)
        finished.append(item)

    with pytest.raises(KeyError, match="first"), reporting(None):
        threads.spread(work, range(4))
    assert not finished


def test_an_error_is_not_hidden_by_the_threads_that_it_stops():
    def work(item):
        while item:
            checkpoint()
        try:
            threads.spread(lambda number: 1 / number, range(2))
        finally:
            time.sleep(0.05)

    with pytest.raises(ZeroDivisionError), reporting(None):
        threads.spread(work, range(2))


def test_shares_add_up_across_threads():
    seen = []
    with reporting(seen.append):
        with share(0.25):
            checkpoint(0.5)
            assert seen[-1] == 0.125
        with share(0.5):
            threads.spread(lambda _: checkpoint(0.3), range(10), counted=True)
        assert seen[-1] == 0.75
    assert seen == sorted(seen)
    assert seen[-1] == 1


def test_nested_calls_hold_nothing_after_they_return():
    everyone_is_busy = threading.Barrier(4)

    def outer(_):
        everyone_is_busy.wait(10)
        array = np.zeros(3)
        alive = weakref.ref(array)
        threads.spread(array.take, range(3))
        del array
        freed = alive() is None
        everyone_is_busy.wait(10)
        return freed

    assert all(threads.spread(outer, range(4)))
