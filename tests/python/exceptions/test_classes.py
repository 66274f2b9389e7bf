import errno
import pickle

from support import raises


def test_str_and_repr_depend_on_the_number_of_arguments():
    assert [str(ValueError(*args)) for args in ((), ("a",), ("a", 1))] == ["", "a", "('a', 1)"]
    assert [repr(ValueError(*args)) for args in ((), ("a",), ("a", 1))] == [
        "ValueError()",
        "ValueError('a')",
        "ValueError('a', 1)",
    ]
    assert str(KeyError("")) == "''"


def test_keywords_are_refused_unless_the_class_has_them():
    with raises(TypeError, "ValueError() takes no keyword arguments"):
        ValueError(x=1)
    with raises(TypeError, "'x' is an invalid keyword argument for ImportError()"):
        ImportError(x=1)
    assert AttributeError("a", name="n", obj=1).obj == 1


def test_os_error_chooses_its_class_and_hides_file_names_from_args():
    error = OSError(errno.ENOENT, "gone", "a", None, "b")
    for copy in (error, pickle.loads(pickle.dumps(error))):
        assert type(copy) is FileNotFoundError
        assert (copy.args, str(copy)) == ((errno.ENOENT, "gone"), "[Errno 2] gone: 'a' -> 'b'")
    assert BlockingIOError(errno.EAGAIN, "later", 5).characters_written == 5


def test_os_error_subclass_may_have_its_own_signature():
    class Missing(OSError):
        def __init__(self, name, *, hint):
            super().__init__(errno.ENOENT, hint, name)

    assert str(Missing("a", hint="look")) == "[Errno 2] look: 'a'"


def test_syntax_error_shows_the_last_part_of_its_path():
    assert str(SyntaxError("bad", ("/a/b.py", 3, 1, "x"))) == "bad (b.py, line 3)"


def test_unicode_errors_name_a_single_culprit():
    assert str(UnicodeEncodeError("ascii", "a한", 1, 2, "why")) == (
        "'ascii' codec can't encode character '\\ud55c' in position 1: why"
    )
    assert str(UnicodeDecodeError("utf-8", bytearray(b"abc"), 0, 2, "why")) == (
        "'utf-8' codec can't decode bytes in position 0-1: why"
    )


def test_raising_cuts_a_cycle_of_contexts():
    first, second = KeyError(), ValueError()
    second.__context__ = first
    try:
        raise second
    except ValueError:
        with raises(KeyError):
            raise first
    assert (first.__context__, second.__context__) == (second, None)


def test_raising_survives_a_cycle_that_is_already_there():
    first, second = KeyError(), ValueError()
    try:
        raise first
    except KeyError:
        first.__context__, second.__context__ = second, first
        with raises(IndexError) as caught:
            [].pop()
    assert caught.value.__context__ is first


def test_group_is_an_exception_only_if_its_members_are():
    assert type(BaseExceptionGroup("g", [ValueError()])) is ExceptionGroup
    with raises(TypeError, "Cannot nest BaseExceptions in an ExceptionGroup"):
        ExceptionGroup("g", [SystemExit()])


def test_split_keeps_the_shape_and_the_notes():
    group = ExceptionGroup("outer", [ValueError(1), ExceptionGroup("inner", [KeyError(2), ValueError(3)])])
    group.add_note("note")
    match, rest = group.split(KeyError)
    assert repr(match) == "ExceptionGroup('outer', [ExceptionGroup('inner', [KeyError(2)])])"
    assert str(rest) == "outer (2 sub-exceptions)"
    assert match.__notes__ == rest.__notes__ == ["note"] and match.__notes__ is not rest.__notes__


def test_the_group_that_except_star_makes_for_a_lone_exception_starts_at_the_clause():
    def place():
        try:
            raise ValueError(1)
        except* ValueError as group:
            entry = group.__traceback__
        return entry.tb_frame.f_code.co_name, entry.tb_lineno - place.__code__.co_firstlineno, entry.tb_next

    assert {place() for _ in range(50)} == {("place", 3, None)}


def test_except_star_joins_new_exceptions_with_those_passed_on():
    with raises(ExceptionGroup) as caught:
        try:
            raise ExceptionGroup("g", [ValueError(1), KeyError(2), TypeError(3)])
        except* ValueError:
            raise
        except* KeyError:
            raise OSError(4) from None
    assert repr(caught.value) == "ExceptionGroup('', [OSError(4), ExceptionGroup('g', [ValueError(1), TypeError(3)])])"
