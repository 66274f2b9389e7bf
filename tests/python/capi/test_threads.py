import _thread
import threading

from building import load

workers = load("workers", "-pthread")


def count_calls(run):
    local, counts = _thread._local(), []

    def work():
        local.count = getattr(local, "count", 0) + 1
        counts.append(local.count)

    assert run(work) == 0
    return counts


def test_a_system_thread_gets_a_new_state_each_time_that_it_asks_for_the_lock():
    assert count_calls(workers.ensuring) == [1] * 200


def test_a_system_thread_keeps_the_state_that_it_made():
    assert sorted(count_calls(workers.with_own_state)) == sorted([*range(1, 51)] * 4)


def test_a_python_thread_gets_its_own_state_back():
    assert workers.lock_states() == (1, 0, 1)
    assert workers.thread_id() == threading.get_ident()


def test_each_thread_has_a_dict_for_extensions():
    workers.thread_dict()["mine"] = 1
    theirs = []
    thread = threading.Thread(target=lambda: theirs.append("mine" in workers.thread_dict()))
    thread.start()
    thread.join()
    assert theirs == [False] and workers.thread_dict().pop("mine") == 1
