import cProfile
import sys
import threading

from support import raises


def counts_of(function):
    with cProfile.Profile() as profile:
        function()
    return {getattr(entry.code, "co_name", entry.code): entry.callcount for entry in profile.getstats()}


def test_each_resumption_of_a_generator_is_a_call():
    def inner():
        yield 1
        yield 2

    def outer():
        yield from inner()

    def run():
        outer()  # Made and dropped.
        for _ in range(1000):
            for _ in outer():
                pass

    counts = counts_of(run)
    assert counts["inner"] == 3000
    assert counts["outer"] in (3000, 3001)  # Closing the unstarted one may count.


def test_a_throw_that_is_caught_is_one_call():
    def patient():
        while True:
            try:
                yield
            except KeyError:
                pass

    generator = patient()
    next(generator)
    assert counts_of(lambda: generator.throw(KeyError))["patient"] == 1


def test_native_calls_of_every_form_are_counted():
    def run():
        items, append = [], list.append
        for _ in range(1000):
            items.append(1)
            append(items, 2)
            append(*(items, 3))
            list.sort(items, key=None)
            max(1, 2, 3, 4, 5)
            items.clear()
            with raises(TypeError):
                len(0)

    counts = counts_of(run)
    assert counts["<method 'append' of 'list' objects>"] == 3000
    assert counts["<method 'sort' of 'list' objects>"] == 1000
    assert counts["<built-in method builtins.max>"] == 1000
    assert counts["<built-in method builtins.len>"] == 1000


def test_a_loop_at_the_start_of_a_function_is_no_new_call():
    def count_down(number):
        while True:
            number -= 1
            if not number:
                return

    assert counts_of(lambda: count_down(100))["count_down"] == 1


def test_functions_that_are_hot_already_are_counted():
    def leaf(number):
        return number + 1

    def run():
        for number in range(50_000):
            leaf(number)

    run()
    assert counts_of(run)["leaf"] == 50_000


def test_a_tracer_and_the_profiler_work_together():
    lines = []

    def tracer(frame, event, argument):
        if event == "line":
            lines.append(frame.f_lineno - frame.f_code.co_firstlineno)
        return tracer

    def measure():
        size = len("")
        return size

    def run():
        sys.settrace(tracer)
        measure()
        sys.settrace(None)

    counts = counts_of(run)
    assert lines == [1, 2]
    assert (counts["measure"], counts["<built-in method builtins.len>"]) == (1, 1)
    assert "tracer" not in counts


def test_calls_in_another_thread_are_counted():
    def leaf():
        pass

    def run():
        thread = threading.Thread(target=lambda: [leaf() for _ in range(100)])
        thread.start()
        thread.join()

    assert counts_of(run)["leaf"] == 100
