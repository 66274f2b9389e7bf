import dis
import random
import types
import weakref

from support import only_imugi, raises


def sample(a, /, b, *rest, c=1):
    def inner():
        return a

    return inner() + b + c


def test_attributes_describe_the_function():
    code = sample.__code__
    assert (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_nlocals) == (2, 1, 1, 5)
    assert (code.co_varnames, code.co_cellvars, code.co_freevars) == (("a", "b", "c", "rest", "inner"), ("a",), ())


def test_replace_changes_only_what_it_is_given():
    code = (lambda: "old").__code__
    assert code.replace() == code
    assert hash(code.replace()) == hash(code)
    assert types.FunctionType(code.replace(co_consts=(None, "new")), {})() == "new"
    assert types.FunctionType(sample.__code__.replace(co_name="other"), {})(1, 2, c=3) == 6


def test_equality_minds_the_kinds_of_constants_but_not_the_file():
    assert compile("1", "a", "eval") == compile("1", "b", "eval")
    code = compile("1", "a", "eval")
    assert code != code.replace(co_consts=(1.0,))
    assert code.replace(co_consts=(0.0,)) != code.replace(co_consts=(-0.0,))


def test_parts_that_do_not_fit_together_are_refused():
    code = sample.__code__
    with raises(ValueError, "code: co_nlocals != len(co_varnames)"):
        code.replace(co_nlocals=1)
    with raises(ValueError, "code: co_varnames is too small"):
        code.replace(co_argcount=9)
    with raises(ValueError, "code: co_code is malformed"):
        code.replace(co_code=b"\x97")
    with raises(ValueError, "co_stacksize must be a positive integer"):
        code.replace(co_stacksize=-1)


def test_lines_cover_the_bytecode_without_gaps():
    code = compile("a\n\nb\n" + "\n" * 300 + "c", "<test>", "exec")
    assert list(code.co_lines()) == [(0, 2, 0), (2, 6, 1), (6, 10, 3), (10, 16, 304)]
    assert len(list(code.co_positions())) == len(code.co_code) // 2


@only_imugi
def test_any_bytes_are_safe_as_a_line_table():
    generator = random.Random(1)
    for _ in range(300):
        code = sample.__code__.replace(co_linetable=generator.randbytes(generator.randrange(12)))
        ranges = list(code.co_lines())
        assert len(list(code.co_positions())) == (ranges[-1][1] // 2 if ranges else 0)


def test_a_weak_reference_dies_with_the_code():
    code = compile("1", "<test>", "eval")
    reference = weakref.ref(code)
    assert reference() is code
    del code
    assert reference() is None


def test_bytecode_of_any_length_is_kept_and_its_caches_read_as_zeros():
    for count in range(40):
        code = compile("pass\n" * (count % 7) + "a.b = len(c) + d[0]\n" * count, "<lengths>", "exec")
        assert code.replace(co_code=code.co_code).co_code == code.co_code
        caches = [each.offset for each in dis.get_instructions(code, show_caches=True) if each.opname == "CACHE"]
        for offset in caches[::17]:
            littered = code.co_code[:offset] + b"\x09\x07" + code.co_code[offset + 2 :]
            assert code.replace(co_code=littered).co_code == code.co_code
