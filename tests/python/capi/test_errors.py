import sys

from building import load

from support import raises

caller = load("caller")
call = caller.call


def test_a_value_becomes_the_arguments_or_the_exception():
    for value, arguments in [(None, ()), (1000, (1000,)), ((1, 2.5), (1, 2.5)), (KeyError(3), (3,))]:
        with raises(LookupError) as caught:
            call("PyErr_SetObject", "v:OO", LookupError, value)
        assert caught.value.args == arguments
    with raises(SystemError):
        call("PyErr_SetObject", "v:OO", int, 1)


def test_the_handled_exception_becomes_the_context():
    try:
        raise KeyError
    except KeyError as handled:
        assert call("PyErr_GetExcInfo", "v:>O>O>O")[1:] == sys.exc_info()
        with raises(ValueError, "7 'x'") as caught:
            call("PyErr_Format", "O:OsiO", ValueError, b"%d %R", 7, "x")
        assert caught.value.__context__ is handled


def test_fetching_and_restoring_keeps_the_traceback():
    def fail():
        raise OSError(2, "gone")

    with raises(FileNotFoundError) as caught:
        caller.fetch_and_restore(fail)
    assert caught.value.__traceback__.tb_next.tb_frame.f_code is fail.__code__


def test_new_classes_take_their_module_from_their_name():
    made = call("PyErr_NewExceptionWithDoc", "O:ssO0", b"a.b.Failure", b"Why.", (KeyError, TypeError))
    assert (made.__module__, made.__name__, made.__doc__, made.__bases__) == (
        "a.b",
        "Failure",
        "Why.",
        (KeyError, TypeError),
    )
    assert call("PyErr_GivenExceptionMatches", "i:OO", made(), (OSError, (LookupError,))) == 1


def test_a_cause_hides_the_context():
    error, cause = ValueError(), KeyError()
    call("PyException_SetCause", "v:ON", error, cause)
    assert error.__cause__ is call("PyException_GetCause", "O:O", error) is cause and error.__suppress_context__


def test_an_import_error_knows_its_module():
    with raises(ModuleNotFoundError, "missing") as caught:
        call("PyErr_SetImportErrorSubclass", "O:OOO0", ModuleNotFoundError, "missing", "name")
    assert (caught.value.name, caught.value.path) == ("name", None)


def test_the_range_of_a_unicode_error_is_kept_within_its_object():
    error = call("PyUnicodeDecodeError_Create", "O:ssnnns", b"ascii", b"abc", 3, 7, 9, b"why")
    assert call("PyUnicodeDecodeError_GetStart", "i:O>n", error) == (0, 2)
    assert call("PyUnicodeDecodeError_GetEnd", "i:O>n", error) == (0, 3)
    assert call("PyUnicodeDecodeError_GetReason", "O:O", error) == "why"
