from support import raises


def takes_all(a, b=2, /, c=3, *rest, d, e=5, **extra):
    return a, b, c, rest, d, e, extra


def takes_few(a, b, c=0, *, d):
    pass


def test_arguments_reach_every_kind_of_parameter():
    assert takes_all(1, d=4) == (1, 2, 3, (), 4, 5, {})
    assert takes_all(1, 2, 3, 4, 5, d=6, a=7) == (1, 2, 3, (4, 5), 6, 5, {"a": 7})
    assert takes_all(*"xy", **{"d": 0, "c": 1}) == ("x", "y", 1, (), 0, 5, {})


def test_self_can_land_among_the_starred_arguments():
    class Open:
        def gather(*everything):
            return everything

    thing = Open()
    bound = thing.gather
    assert bound(*[1, 2]) == thing.gather(1, 2) == (thing, 1, 2)


def test_wrong_arguments_are_named():
    with raises(TypeError, "takes_few() missing 2 required positional arguments: 'a' and 'b'"):
        takes_few()
    with raises(TypeError, "takes_few() missing 1 required keyword-only argument: 'd'"):
        takes_few(1, 2)
    with raises(TypeError, "takes_few() takes from 2 to 3 positional arguments but 4 were given"):
        takes_few(1, 2, 3, 4)
    with raises(TypeError, "takes_few() got multiple values for argument 'a'"):
        takes_few(1, a=1)
    with raises(TypeError, "takes_few() got an unexpected keyword argument 'z'"):
        takes_few(z=1)


def test_bad_unpacking_in_a_call_is_named():
    with raises(TypeError, "len() argument after * must be an iterable, not int"):
        len(*1)
    with raises(TypeError, "len() argument after ** must be a mapping, not list"):
        len(**[])
    with raises(TypeError, "dict() got multiple values for keyword argument 'a'"):
        dict(a=1, **{"a": 2})


def test_runaway_recursion_raises_whatever_it_goes_through():
    class Endless:
        def __init__(self, deeper=False):
            if deeper:
                Endless(True)

        @property
        def value(self):
            return self.value

        def __add__(self, other):
            return self + other

        def __repr__(self):
            return repr(self)

    def delegate():
        yield from delegate()

    for attempt in (lambda: Endless(True), lambda: Endless().value, lambda: Endless() + 1, lambda: repr(Endless())):
        with raises(RecursionError):
            attempt()
    with raises(RecursionError):
        list(delegate())


def test_a_context_manager_must_have_both_methods():
    class Half:
        def __enter__(self):
            pass

    with raises(TypeError, "'Half' object does not support the context manager protocol (missed __exit__ method)"):
        with Half():
            pass


def test_a_signal_is_handled_as_soon_as_a_native_call_returns():
    import _thread
    import signal

    log = []
    previous = signal.signal(signal.SIGUSR1, lambda number, frame: log.append("handled"))
    try:
        _thread.interrupt_main(signal.SIGUSR1)
        assert log == ["handled"]
    finally:
        signal.signal(signal.SIGUSR1, previous)


def test_keywords_that_are_passed_on_arrive_in_a_dict_of_their_own():
    def collect(a=0, /, b=1, **rest):
        rest["seen"] = True
        return a, b, rest

    given = {"a": 5, "z": 6}
    for _ in range(3):
        assert collect(**given) == (0, 1, {"a": 5, "z": 6, "seen": True})
        assert collect(2, **given, b=3) == (2, 3, {"a": 5, "z": 6, "seen": True})
    assert given == {"a": 5, "z": 6}
    many = {f"k{number}": number for number in range(40)}
    assert collect(**many, b=2)[2] == dict(**many, seen=True)
    with raises(TypeError, "keywords must be strings"):
        collect(**{"a": 1, 2: 3})


def test_equality_by_identity_still_asks_a_value_that_has_its_own():
    class Plain:
        pass

    class Anything:
        def __eq__(self, other):
            return True

    plain = Plain()
    assert plain in (1, 2.5, "a", None, Plain, plain) and plain not in (1, 2.5, "a", None, Plain, Plain())
    assert plain in (None, Anything()) and Anything() in (plain,)
    Plain.__eq__ = lambda self, other: other is None
    assert None in (plain,)


def test_a_method_that_names_no_parameter_finds_self_among_the_rest():
    class Open:
        def __getitem__(*rest, flag=0, **more):
            return rest, flag, more

        def __len__(self, padding=3):
            return padding

    value = Open()
    for _ in range(3):
        assert value.__getitem__(*[1, 2], **{"flag": 1, "z": 2}) == ((value, 1, 2), 1, {"z": 2})
        assert value.__getitem__(*[]) == ((value,), 0, {})
        assert value[5] == ((value, 5), 0, {}) and len(value) == 3
