"""Classes that have had no instance may share what they can do, but a change to one reaches no other."""

from support import raises


def twins():
    return [type(name, (), {}) for name in ("Changed", "Untouched")]


def test_a_special_method_set_before_the_first_instance_stays_in_its_family():
    changed, untouched = twins()
    heir = type("Heir", (changed,), {})
    changed.__len__ = lambda self: 3
    assert (len(changed()), len(heir())) == (3, 3)
    with raises(TypeError, "object of type 'Untouched' has no len()"):
        len(untouched())


def test_new_bases_before_the_first_instance_change_only_that_class():
    base = type("Base", (), {})
    sized = type("Sized", (), {"__len__": lambda self: 0})
    changed, untouched = (type(name, (base,), {}) for name in ("Changed", "Untouched"))
    changed.__bases__ = (sized,)
    assert [issubclass(kind, sized) for kind in (changed, untouched)] == [True, False]
    assert [isinstance(kind(), base) for kind in (changed, untouched)] == [False, True]
    assert [bool(kind()) for kind in (changed, untouched)] == [False, True]


def test_a_first_instance_may_come_by_assignment_of_its_class():
    changed, untouched = twins()
    instance = type("Source", (), {"__next__": lambda self: 1})()
    instance.first = 1
    instance.__class__ = changed
    other = untouched()
    other.second = 2
    assert (vars(instance), vars(other)) == ({"first": 1}, {"second": 2})
    assert isinstance(instance, changed) and not isinstance(instance, untouched)
