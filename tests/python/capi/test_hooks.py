import os
import pty
import signal
import warnings

from building import load

from support import only_imugi, output_of, raises, run_program

call = load("caller").call
hooks = load("hooks")
RAW, MEMORY, OBJECTS = range(3)
HOME = os.getcwd()


def test_a_function_is_called_through_the_vectorcall_that_it_is_given():
    offset = 100

    def add(left, right=10):
        return left + right + offset

    class Adder(int):
        method = __call__ = add

    def work(count):
        return [add(i, 1) for i in range(count)][-1]

    code = add.__code__
    assert work(30_000) == 30_100
    hooks.divert(add)
    assert work(30_000) == (30_100, 2, None)
    assert add(1) == (111, 1, None) and add(1, right=2.5) == add(*[1], **{"right": 2.5}) == (103.5, 1, ("right",))
    assert Adder(1).method(2) == Adder(1)(2) == next(map(add, [1], [2])) == (103, 2, None)
    assert call("PyObject_CallOneArg", "O:OO", add, 1) == (111, 1, None)
    assert add.__code__ is code is call("PyFunction_GetCode", "B:O", add)
    with raises(TypeError, f"{add.__qualname__}() missing 1 required positional argument: 'left'"):
        add()
    add.__code__ = (lambda left, right: left * right * offset).__code__
    assert add(2) == (2000, 1, None)
    hooks.restore(add)
    assert add(2) == 2000


def test_an_audit_hook_cannot_refuse_a_vectorcall():
    program = """
        import hooks, sys
        def double(number): return 2 * number
        def refuse(event, arguments): raise RuntimeError(event)
        sys.addaudithook(refuse)
        hooks.divert(double)
        print(double(4))
    """
    assert output_of(program, cwd=HOME) == "(8, 1, None)\n"


def test_each_family_of_allocators_goes_through_its_hook():
    for domain, use in [(RAW, hooks.use_raw), (MEMORY, hooks.use_memory), (OBJECTS, hooks.use_objects)]:
        assert hooks.count_allocations(domain, use) == (True, (2, 1, 1, 2))
        assert use() is False
    assert hooks.count_allocations(MEMORY, hooks.use_objects) == (False, (0, 0, 0, 0))


def test_the_hook_for_objects_sees_those_that_python_code_makes():
    class Point:
        pass

    def work():
        return [Point() for _ in range(30_000)][:1000]

    before = work()
    kept, (made, _, _, freed) = hooks.count_allocations(OBJECTS, work)
    assert len(kept) == 1000 and made >= 30_000 and freed >= 29_000
    hooks.count_allocations(OBJECTS, before.clear)


def test_the_environment_can_ask_for_guarded_blocks():
    program = """
        import ctypes, json
        allocate, free = ctypes.pythonapi.PyMem_Malloc, ctypes.pythonapi.PyMem_Free
        allocate.restype, free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
        block = allocate(2)
        print(ctypes.string_at(block, 3).hex(), flush=True)
        ctypes.memset(block - 1, 0, 1)
        free(block)
    """
    result = run_program(program, env=os.environ | {"PYTHONMALLOC": "debug"})
    assert (result.returncode, result.stdout) == (-signal.SIGABRT, "cdcdfd\n")
    assert "bad leading pad byte" in result.stderr
    assert output_of("print(sum(map(len, [[1] * 9] * 9)))", env=os.environ | {"PYTHONMALLOC": "malloc"}) == "81\n"
    assert "PYTHONMALLOC: unknown allocator" in run_program("", env=os.environ | {"PYTHONMALLOC": "other"}).stderr


def test_code_is_opened_through_the_hook_which_is_set_once():
    program = """
        import hooks, io
        open("plain.py", "w").close()
        hooks.set_code_opener(lambda path: io.BytesIO(b"answer = 42" if path.endswith("plain.py") else b""))
        import plain
        print(plain.answer)
        try:
            hooks.set_code_opener(print)
        except SystemError as error:
            print(error)
    """
    assert output_of(program, cwd=HOME) == "42\nfailed to change existing open_code hook\n"


def test_input_at_a_terminal_goes_through_the_line_editor_of_an_extension():
    program = """
        import hooks, os, sys
        hooks.set_line_editor()
        os.dup2(0, 1)
        print(input("Ready"), file=sys.stderr)
    """
    leader, follower = pty.openpty()
    with open(leader, "rb"), open(follower, "rb") as terminal:
        assert run_program(program, cwd=HOME, stdin=terminal).stderr == "Ready!\n"


@only_imugi
def test_what_cannot_exist_says_so():
    with warnings.catch_warnings(record=True, action="always") as caught:
        call("_PyInterpreterState_SetEvalFrameFunc", "v:0n", 1)
    assert [each.category for each in caught] == [RuntimeWarning]
    assert call("Py_NewInterpreter", "n:") == 0
    program = "import ctypes; ctypes.pythonapi.PyObject_SetArenaAllocator((ctypes.c_long * 3)())"
    assert "RuntimeWarning: Imugi's heap is one region, so it asks for no arenas" in run_program(program).stderr
