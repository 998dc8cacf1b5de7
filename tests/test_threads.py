"""The BLAS limit is always lifted, whatever order threads end in."""

import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from fhlib._threads import one_thread, thread_pool


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_blas_threads():
    limit = threadpool_limits(2, "blas")
    if blas_threads() != {2}:
        pytest.skip("This BLAS cannot be given two threads.")
    yield
    limit.restore_original_limits()


def test_blocks_in_two_threads_may_end_in_the_order_they_began():
    entered, leave = threading.Event(), threading.Event()

    def second():
        with one_thread():
            entered.set()
            leave.wait()

    thread = threading.Thread(target=second, daemon=True)
    with one_thread():
        thread.start()
        entered.wait()
        during = blas_threads()
    leave.set()
    thread.join()
    assert (during, blas_threads()) == ({1}, {2})


def test_a_pool_runs_under_the_limit_and_lifts_it_after_an_error():
    with pytest.raises(ZeroDivisionError), thread_pool() as pool:
        assert blas_threads() == {1}
        list(pool.map(lambda number: 1 / number, [1, 0]))
    assert blas_threads() == {2}
