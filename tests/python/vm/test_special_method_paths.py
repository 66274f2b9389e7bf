"""Sites that have specialised on a class's special methods keep the language's rules at every edge."""

import sys

from support import raises

WARM = 20


def warmed(function, *arguments):
    for _ in range(WARM):
        function(*arguments)
    return function


def test_a_comparison_that_declines_is_reflected_and_then_refused():
    class Item:
        def __init__(self, answer):
            self.answer = answer

        def __lt__(self, other):
            return self.answer

        def __gt__(self, other):
            return self.answer and "reflected" if self.answer is not NotImplemented else NotImplemented

        def __eq__(self, other):
            return self.answer

    yes, declines = Item([1]), Item(NotImplemented)
    less = warmed(lambda a, b: a < b, yes, yes)
    branch = warmed(lambda a, b: 1 if a < b else 0, yes, yes)
    equal = warmed(lambda a, b: a == b, yes, yes)
    assert less(yes, yes) == [1] and branch(yes, yes) == 1 and branch(Item([]), yes) == 0
    assert less(declines, yes) == "reflected"
    assert equal(declines, declines) is True and equal(declines, 3) is False
    with raises(TypeError, "'<' not supported between instances of 'Item' and 'Item'"):
        branch(declines, declines)


def test_a_subclass_on_the_right_is_still_asked_first():
    class Base:
        def __eq__(self, other):
            return "base"

    class Derived(Base):
        def __eq__(self, other):
            return "derived"

    equal = warmed(lambda a, b: a == b, Base(), Base())
    assert equal(Base(), Derived()) == "derived"


def test_the_answers_of_bool_and_len_are_checked():
    class Flag:
        answer = True

        def __bool__(self):
            return self.answer

    class Sized:
        answer = 1

        def __len__(self):
            return self.answer

    flag = warmed(lambda x: 1 if x else 0, Flag())
    sized = warmed(lambda x: 1 if x else 0, Sized())
    Flag.answer, Sized.answer = 1, -1
    with raises(TypeError, "__bool__ should return bool, returned int"):
        flag(Flag())
    with raises(ValueError, "__len__() should return >= 0"):
        sized(Sized())
    Sized.answer = 0
    assert sized(Sized()) == 0
    Sized.__bool__ = lambda self: True
    assert sized(Sized()) == 1


def test_membership_is_the_truth_of_what_contains_returns():
    class Echo:
        def __contains__(self, item):
            return item

    lacks = warmed(lambda item, box: item not in box, 1, Echo())
    branch = warmed(lambda item, box: "in" if item in box else "out", 1, Echo())
    assert [lacks([], Echo()), lacks("x", Echo()), lacks(1, [2])] == [True, False, True]
    assert [branch([], Echo()), branch("x", Echo())] == ["out", "in"]


def test_what_a_setter_returns_is_dropped():
    marker = object()

    class Box:
        def __setitem__(self, key, value):
            self.last = 1 // key
            return marker

        value = property(fset=lambda self, value: marker)

    def store(box, key):
        kept = key
        box[key] = 2
        box.value = 3
        return kept, box

    before, box = sys.getrefcount(marker), Box()
    assert warmed(store, box, 1)(box, 1) == (1, box)
    assert sys.getrefcount(marker) == before
    with raises(ZeroDivisionError):
        store(box, 0)


def test_a_class_with_its_own_new_initialises_only_its_instances():
    class Base:
        def __new__(cls, made):
            return object.__new__(made) if isinstance(made, type) else made

    class Derived(Base):
        def __init__(self, made):
            self.was_initialised = True

    make = warmed(lambda made: Base(made), Base)
    assert make(7) == 7 and make(Derived).was_initialised
    Base.__new__ = lambda cls, made: "replaced"
    assert make(7) == "replaced"


def test_a_subclass_of_a_built_in_type_runs_both_halves_of_construction():
    class Failure(KeyError):
        def __init__(self, key, *, answer=None):
            self.key = key
            return answer

    error = warmed(lambda: Failure("k"))()
    assert (error.args, error.key) == (("k",), "k")
    with raises(TypeError, "__init__() should return None, not 'int'"):
        Failure("k", answer=1)


def test_a_callable_instance_follows_its_class():
    class Adder:
        def __call__(self, a, b=10):
            return a + b

    call = warmed(lambda function: function(1), Adder())
    assert call(Adder()) == 11
    Adder.__call__ = staticmethod(lambda a: -a)
    assert call(Adder()) == -1


def test_a_class_method_is_given_the_class_of_each_receiver():
    class Base:
        @classmethod
        def name(cls):
            return cls.__name__

    class Derived(Base):
        @classmethod
        def name(cls):
            return "via " + super().name()

    class Leaf(Derived):
        pass

    ask = warmed(lambda x: x.name(), Derived())
    assert [ask(Derived()), ask(Leaf()), ask(Base())] == ["via Derived", "via Leaf", "Base"]
    hiding = Derived()
    hiding.name = lambda: "own"
    assert ask(hiding) == "own"


def test_a_property_is_read_at_a_site_that_sees_many_classes():
    instances = [type("C", (), {"size": property(lambda self, n=n: 12 // n)})() for n in (1, 2)]
    instances += [type("C", (), {"size": property(lambda self: 5)})() for _ in range(20)]
    for _ in range(3):
        assert [instance.size for instance in instances] == [12, 6] + [5] * 20


def test_extra_keywords_keep_their_order_and_their_counts():
    def collect(a, /, b=0, **rest):
        return a, b, rest

    value = object()
    before = sys.getrefcount(value)
    for _ in range(WARM):
        assert list(collect(1, z=value, b=2, a=3)[2].items()) == [("z", value), ("a", 3)]
        assert collect(1, **{"b": 2, "".join("xy"): value}) == (1, 2, {"xy": value})
    assert sys.getrefcount(value) == before
    with raises(TypeError):
        collect(1, 2, z=value, b=2)
    assert sys.getrefcount(value) == before


def test_a_with_statement_calls_the_exit_that_it_found_at_first():
    log = []

    class Manager:
        def __enter__(self):
            Manager.__exit__ = lambda self, a, b, c, number=len(log): log.append(number)

        def __exit__(self, kind, error, traceback):
            log.append((kind, error, traceback))

    for _ in range(4):
        with Manager():
            pass
    assert log == [(None, None, None), 0, 1, 2]
