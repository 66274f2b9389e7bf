import collections
import contextlib
import gc
import marshal
import sys

from building import load

from support import raises

call = load("caller").call
hooks = load("hooks")
ADDED, MODIFIED, DELETED, CLONED, CLEARED, DEALLOCATED = range(6)
CREATE, DESTROY, MODIFY_CODE, MODIFY_DEFAULTS, MODIFY_KWDEFAULTS = range(5)
HOT = 30_000


@contextlib.contextmanager
def watching(kind, listener, *subjects):
    hooks.listen(listener)
    number = call(f"Py{kind}_AddWatcher", "i:n", hooks.callbacks[kind])
    try:
        for subject in subjects:
            call(f"Py{kind}_Watch", "i:iO", number, subject)
        yield number
    finally:
        for subject in subjects:
            call(f"Py{kind}_Unwatch", "i:iO", number, subject)
        call(f"Py{kind}_ClearWatcher", "i:i", number)
        hooks.listen(None)


def test_a_dict_watcher_hears_of_each_change_before_it_is_made():
    log, table = [], {}
    with watching("Dict", lambda event, seen, key, value: log.append((event, dict(seen), key, value)), table):
        table.update({1: 2.5})
        table["a"] = 2**70
        table[1] = table[1]
        table[1.0] = None
        table.setdefault("a")
        table.pop("a")
        table.popitem()
        table["b"] = 0
        table.clear()
        table.clear()
        table["c"] = 1
    table["unheard"] = 1
    assert log == [
        (CLONED, {}, {1: 2.5}, None),
        (ADDED, {1: 2.5}, "a", 2**70),
        (MODIFIED, {1: 2.5, "a": 2**70}, 1.0, None),
        (DELETED, {1: None, "a": 2**70}, "a", None),
        (DELETED, {1: None}, 1, None),
        (ADDED, {}, "b", 0),
        (CLEARED, {"b": 0}, None, None),
        (ADDED, {}, "c", 1),
    ]


def test_a_dict_watcher_hears_from_code_that_was_hot_already():
    source = """
def work(holder, table, count):
    global total, text
    for _ in range(count):
        total += 1
        text += "x"
        holder.field += 1
        table["key"] += 1
        plain["brief"] = 1
        del plain["brief"]
        plain.setdefault("brief", 2)
        plain.pop("brief")
"""

    class Holder:
        pass

    holder, table, names, keys = (
        Holder(),
        collections.Counter(),
        {"total": 0, "text": "", "plain": {}},
        collections.Counter(),
    )
    holder.field = 0
    exec(source, names)
    names["work"](holder, table, HOT)
    with watching(
        "Dict", lambda event, seen, key, value: keys.update([key]), names, names["plain"], vars(holder), table
    ):
        names["work"](holder, table, 500)
        table.update(["key"])
    assert keys == {"total": 500, "text": 500, "field": 500, "key": 501, "brief": 2000}
    assert names["total"] == holder.field == len(names["text"]) == HOT + 500


def test_a_dict_watcher_hears_of_attributes():
    class Holder:
        count = 0

    holder, adopted, module, log = Holder(), {}, type(sys)("module"), []
    [class_dict] = gc.get_referents(vars(Holder))
    with watching("Dict", lambda event, seen, key, value: log.append((key, value)), class_dict, adopted, vars(module)):
        holder.__dict__ = adopted
        for i in range(1, 100):
            Holder.count = holder.own = module.name = i
            assert Holder.count == holder.count == i
    assert log == [(key, i) for i in range(1, 100) for key in ("count", "own", "name")]


def test_a_watcher_may_keep_a_dying_dict():
    kept = []
    with watching("Dict", lambda event, seen, key, value: kept.append(seen if not kept else event)) as number:
        table = {"a": [1]}
        call("PyDict_Watch", "i:iO", number, table)
        del table
        assert kept == [{"a": [1]}]
        kept[0] = None
        assert kept == [None, DEALLOCATED]


def test_what_a_watcher_raises_is_unraisable():
    table, reports = {}, []
    previous, sys.unraisablehook = sys.unraisablehook, lambda report: reports.append((report.exc_type, report.object))
    try:
        with watching("Dict", lambda *details: 1 / 0, table):
            table[1] = 2
    finally:
        sys.unraisablehook = previous
    assert table == {1: 2}
    assert reports == [(ZeroDivisionError, f"PyDict_EVENT_ADDED watcher callback for <dict at {id(table):#x}>")]


def test_a_type_watcher_hears_of_changes_to_the_type_and_its_bases():
    class Base:
        count = 0

    class Derived(Base):
        pass

    class Other(Base):
        pass

    log = []
    with watching("Type", lambda event, seen, key, value: log.append(seen), Derived):
        for change in [
            lambda: setattr(Derived, "fresh", 1),
            lambda: setattr(Derived, "fresh", 2),
            lambda: setattr(Base, "count", 1),
            lambda: setattr(Derived, "__doc__", "Changed."),
            lambda: delattr(Derived, "fresh"),
        ]:
            assert Derived.count in (0, 1)
            change()
            assert log == [Derived]
            log.clear()
        assert Derived.count == 1
        Other.count = 2
    assert log == []


def test_a_function_watcher_hears_of_its_whole_life():
    def make():
        def inner(first=1, *, second=2):
            pass

        return inner

    def listener(event, function, key, value):
        if function.__name__ == "inner":
            log.append((event, value))

    for _ in range(HOT):
        make()
    log, code = [], (lambda: 0).__code__
    with watching("Function", listener):
        function = make()
        function.__defaults__, function.__kwdefaults__, function.__code__ = (3,), None, code
        del function
        assert log == [
            (CREATE, None),
            (MODIFY_DEFAULTS, (3,)),
            (MODIFY_KWDEFAULTS, None),
            (MODIFY_CODE, code),
            (DESTROY, None),
        ]
        log.clear()
        for _ in range(500):
            make()
    assert log == [(CREATE, None), (DESTROY, None)] * 500


def test_a_function_watcher_may_take_over_the_calls_of_every_new_function():
    source = """
class Shape:
    sides = 3
    def count(self, more=1):
        return __class__.sides + more
answer = Shape().count()
"""

    def listener(event, function, key, value):
        if function.__code__.co_filename != "diverted.py":
            return
        log.append((event, function.__name__))
        if event == CREATE:
            hooks.divert(function)

    log, names, own_names, code = [], {}, {}, compile(source, "diverted.py", "exec")
    with watching("Function", listener):
        exec(code, names, own_names)
    assert own_names["answer"] == (4, 1, None) and "answer" not in names
    assert [event for event, name in log if name == "count"] == [CREATE]


def test_a_code_watcher_hears_of_making_and_freeing():
    log = []
    gc.collect()
    with watching("Code", lambda event, code, key, value: log.append((event, code.co_filename))):
        compile("1", "watched.py", "eval")
    assert log == [(CREATE, "watched.py"), (DESTROY, "watched.py")]


def test_a_code_watcher_may_look_at_code_that_is_being_loaded():
    def listener(event, code, key, value):
        gc.collect(0)
        log.append((event, code.co_name, code.co_consts[-1]))

    log, data = [], marshal.dumps(compile("def outer():\n    return lambda: 2.5", "stored.py", "exec"))
    gc.collect()
    with watching("Code", listener):
        loaded = marshal.loads(data)
    assert [name for event, name, _ in log if event == CREATE] == ["<lambda>", "outer", loaded.co_name]
    assert log[0] == (CREATE, "<lambda>", 2.5)


def test_watchers_are_few_and_their_numbers_are_checked():
    for kind, word in [("Dict", "dict"), ("Type", "type"), ("Function", "func"), ("Code", "code")]:
        invalid, unset = ("invalid", "no") if kind == "Function" else ("Invalid", "No")
        with raises(ValueError, f"{invalid} {word} watcher ID 8"):
            call(f"Py{kind}_ClearWatcher", "i:i", 8)
        with raises(ValueError, f"{unset} {word} watcher set for ID 7"):
            call(f"Py{kind}_ClearWatcher", "i:i", 7)
    with contextlib.ExitStack() as stack:
        assert [stack.enter_context(watching("Dict", print)) for _ in range(8)] == list(range(8))
        with raises(RuntimeError, "no more dict watcher IDs available"):
            call("PyDict_AddWatcher", "i:n", 1)
        with raises(ValueError, "Cannot watch non-dictionary"):
            call("PyDict_Watch", "i:iO", 0, [])
    with raises(ValueError, "Cannot watch non-type"):
        call("PyType_Watch", "i:iO", 0, 1)
