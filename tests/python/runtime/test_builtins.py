import io
import sys
import types

from support import output_of, raises


def test_print_writes_each_piece_separately():
    pieces = []
    print(1, "둘", sep="$", end=None, file=types.SimpleNamespace(write=pieces.append))
    assert pieces == ["1", "$", "둘", "\n"]
    with raises(TypeError, "sep must be None or a string, not int"):
        print(sep=1, file=io.StringIO())


def test_sum_moves_from_small_ints_to_big_ones_and_floats():
    assert sum([2**62 - 1, 1, True]) == 2**62 + 1
    assert sum([1, 0.5, 2, 1j]) == 3.5 + 1j
    assert sum([0.1] * 10) == 1.0
    assert sum([1e100, 1.0, -1e100]) == 1.0
    assert sum([[1], [2]], []) == [1, 2]


def test_sum_compensates_floats_that_follow_ints_of_up_to_64_bits():
    tenths = [0.1] * 10
    for large in (2**62, 2**63 - 1):
        assert sum([large, -large, *tenths]) == sum(iter([-large, *tenths]), large) == 1.0
    assert sum([2**63, -(2**63), *tenths]) == sum([2**62, 2**62, -(2**63), *tenths]) == 0.9999999999999999
    assert sum([2**62 - 1] * 5) == 5 * 2**62 - 5 and sum([-(2**63), -1]) == -(2**63) - 1
    assert sum([], True) is True


def test_min_and_max_keep_the_first_of_equals():
    assert (repr(min(1, 1.0)), repr(max([1.0, 1]))) == ("1", "1.0")
    assert max("a", "bb", "cc", key=len) == "bb"
    assert min([], default=None) is None
    with raises(ValueError, "max() iterable argument is empty"):
        max([])


def test_max_survives_a_key_that_empties_the_list():
    items = [[1], [2], [3]]
    assert max(items, key=lambda item: items.clear() or item) == [1]


def test_next_passes_on_the_value_of_a_finished_generator():
    def answer():
        return 42
        yield

    with raises(StopIteration, "42"):
        next(answer())
    assert next(answer(), "done") == "done"


def test_a_base_may_stand_for_other_classes():
    class Alias:
        def __mro_entries__(self, bases):
            return (dict,)

    alias = Alias()

    class Derived(alias):
        pass

    assert (Derived.__bases__, Derived.__orig_bases__) == ((dict,), (alias,))


def test_eval_sees_the_callers_locals_and_ignores_indentation():
    hidden = 6
    assert eval(" \thidden * 7") == hidden * 7


def test_exec_refuses_a_closure_of_the_wrong_size():
    free = 1
    with raises(TypeError, "code object requires a closure of exactly length 1"):
        exec((lambda: free).__code__, {}, closure=())


def test_code_must_suit_the_closure_of_its_function():
    free = 1

    def plain():
        pass

    with raises(ValueError, "plain() requires a code object with 0 free vars, not 1"):
        plain.__code__ = (lambda: free).__code__


def test_methods_are_equal_by_the_identity_of_their_instance():
    class Always:
        def __eq__(self, other):
            return True

        def method(self):
            pass

    first, second = Always(), Always()
    assert first.method == first.method
    assert first.method != second.method


def test_compiling_a_tree_is_audited_once():
    program = """
        import ast, sys
        tree = ast.parse("1")
        sys.addaudithook(lambda event, arguments: event == "compile" and print(arguments == (tree, None)))
        compile(tree, "tree", "exec")
    """
    assert output_of(program) == "True\n"


def test_a_frame_is_of_the_module_that_its_function_names():
    def ask():
        return sys._getframemodulename()

    ask.__module__ = "elsewhere"
    assert ask() == "elsewhere"


def test_a_complex_counts_wherever_any_number_is_told_apart():
    with raises(TypeError, "can assign only bytes, buffers, or iterables of ints in range(0, 256)"):
        bytearray()[:] = 1j
    with raises(TypeError, "'complex' object cannot be interpreted as an integer"):
        BlockingIOError(1, "text", 1j)
