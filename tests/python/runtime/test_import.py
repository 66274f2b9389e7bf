import builtins
import sys
import warnings
from pathlib import Path

from support import only_imugi, output_of, raises, run_python


def write_modules(**sources):
    for name, source in sources.items():
        path = Path(name.replace("__in__", "/") + ".py")
        path.parent.mkdir(exist_ok=True)
        path.write_text(source)
        sys.modules.pop(name.replace("__in__", "."), None)
        sys.modules.pop(name.partition("__in__")[0], None)
    if "" not in sys.path:
        sys.path.insert(0, "")
    sys.path_importer_cache.clear()


def test_a_replaced_import_function_sees_even_loaded_modules():
    original, seen = builtins.__import__, []
    builtins.__import__ = lambda name, *rest: seen.append(name) or original(name, *rest)
    try:
        exec("import sys")
    finally:
        builtins.__import__ = original
    assert seen == ["sys"]


def test_submodules_may_import_each_other():
    write_modules(ring__in__first="from . import second", ring__in__second="from . import first")
    ring = __import__("ring.first")
    assert ring.first.second.first is ring.first


def test_a_circular_import_is_named_as_the_likely_cause():
    write_modules(chicken="from egg import laid\nhatched = 1", egg="from chicken import hatched\nlaid = 1")
    with raises(ImportError) as caught:
        __import__("chicken")
    assert "partially initialized module 'chicken' (most likely due to a circular import)" in str(caught.value)


def test_a_star_import_skips_private_names_unless_they_are_listed():
    write_modules(unlisted="shown = _hidden = 1", listed="__all__ = ['_chosen']\n_chosen = other = 1")
    names = {}
    exec("from unlisted import *\nfrom listed import *", {}, names)
    assert sorted(names) == ["_chosen", "shown"]


def test_a_relative_import_cannot_leave_its_package():
    with raises(ImportError, "attempted relative import beyond top-level package"):
        __import__("x", {"__package__": "top"}, level=2)


def test_a_warning_at_import_blames_the_importer():
    write_modules(old="import warnings; warnings.warn('old', stacklevel=2)")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        __import__("old")
    assert [warning.filename for warning in caught] == [__file__]


@only_imugi
def test_deeply_nested_code_takes_the_name_of_its_new_file():
    import _imp

    innermost = outermost = compile("", "old.py", "exec")
    for _ in range(300_000):
        outermost = innermost.replace(co_consts=(outermost,))
    _imp._fix_co_filename(outermost, "new.py")
    assert innermost.co_filename == "new.py"


def test_a_second_import_of_builtins_is_complete():
    program = "import sys; del sys.modules['builtins']; import builtins; print(builtins.len('abc'))"
    assert run_python("-c", program).stdout == "3\n"


def test_a_native_module_that_rests_on_another_can_be_imported_first():
    programs = {
        "import _zoneinfo; print(_zoneinfo.ZoneInfo.__base__.__name__)": "tzinfo",
        "import _elementtree as e; p = e.XMLParser(); p.feed('<a/>'); print(p.close().tag)": "a",
        "import _ssl; b = _ssl.MemoryBIO(); b.write(b'xy'); print(b.pending)": "2",
        "import _queue; q = _queue.SimpleQueue(); q.put(7); print(q.get())": "7",
    }
    for source, expected in programs.items():
        assert output_of(source).strip() == expected


def test_the_classes_of_a_native_module_are_not_listed_before_it_is_imported():
    source = """
        def is_listed():
            return any(each.__module__ == "_csv" for each in object.__subclasses__())
        before = is_listed()
        import _csv
        print(before, is_listed())
    """
    assert output_of(source).split() == ["False", "True"]


def test_a_star_import_asks_the_module_for_names_that_its_dict_lacks_or_does_not_decide():
    source = """
        import sys, types
        class Overriding(types.ModuleType):
            held = property(lambda self: "property")
        for kind in (types.ModuleType, Overriding):
            module = sys.modules["starred"] = kind("starred")
            vars(module).update(__all__=["held", "made", "__class__"], held="dict", __getattr__=str.upper)
            vars(module)["__class__"] = "hidden"
            names = {}
            exec("from starred import *", names)
            print(names["held"], names["made"], names["__class__"].__name__)
    """
    assert output_of(source) == "dict MADE module\nproperty MADE Overriding\n"
