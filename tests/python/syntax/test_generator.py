"""The parser generator, run on grammars of the test's own, and the trace of the parser that it made."""

import runpy
import subprocess
import sys
from pathlib import Path

from support import only_imugi, run_python

GRAMMAR = Path(__file__).resolve().parents[3] / "grammar"


def generate(grammar, *more_files):
    Path("test.gram").write_text(grammar, encoding="utf-8")
    pegen = Path(sys.executable).resolve().parent / "tools" / "pegen"
    command = [pegen, GRAMMAR / "stock-hash", GRAMMAR / "tokens", "test.gram", *more_files]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def complaint_about(grammar):
    result = generate(grammar)
    assert result.returncode == 1
    return result.stderr.splitlines()[0].removeprefix("test.gram:")


def cache_suffix_for(grammar):
    assert generate(grammar, GRAMMAR / "errors.gram").returncode == 0
    return Path("tokens.c").read_text(encoding="utf-8").split('parse_grammar_suffix[] = "')[1].split('"')[0]


@only_imugi
def test_faulty_grammars_are_refused_with_their_place():
    assert complaint_about("a (start): b") == "1:12: error: there is no rule named 'b'; a keyword needs quotes"
    assert complaint_about("a (start): NAEM") == "1:12: error: there is no token named NAEM in grammar/tokens"
    assert complaint_about("a (start): '패스") == "1:12: error: this quote is never closed"
    assert complaint_about("a (start): '=>'") == (
        "1:12: error: '=>' is neither one word nor an operator in grammar/tokens"
    )
    assert complaint_about("a (start): NAME\na: NUMBER") == "2:1: error: 'a' is already defined on line 1"
    assert complaint_about("a (start): ('x' | 'y'") == "1:13: error: the '(' before this is never closed"
    assert complaint_about("a (start): NAME { f(") == "1:17: error: this '{' is never closed"


@only_imugi
def test_grammars_that_could_not_work_are_refused():
    assert "repeating it would never end" in complaint_about("a (start): NAME (NUMBER?)*")
    assert "'a' can never match" in complaint_about("a (start): a NAME")
    assert "never tried, because 'x' on line 1 matches first" in complaint_about("a (start): 'x' | 'x' 'y'")
    assert "needs an action" in complaint_about("a[AstStmt*] (start): 'proceed'")
    assert "both a keyword" in complaint_about("a (start): 'x' \"x\"")


@only_imugi
def test_keywords_may_be_in_any_script():
    assert generate("a (start): ('pass' | '패스') \"또\"").returncode == 0
    module = runpy.run_path("keyword.py")
    assert (module["kwlist"], module["softkwlist"]) == (["pass", "패스"], ["또"])


@only_imugi
def test_cache_suffix_follows_the_rules_but_not_their_layout():
    grammar = (GRAMMAR / "python.gram").read_text(encoding="utf-8")
    suffix = cache_suffix_for(grammar)
    assert cache_suffix_for("\N{BYTE ORDER MARK}# A comment.\n" + grammar.replace("\n", "\r\n")) == suffix
    assert cache_suffix_for(grammar.replace("'pass'", "('pass' | 'carry_on')")) not in ("", suffix)


@only_imugi
def test_debug_option_traces_the_parse_of_the_script_alone():
    Path("script.py").write_text("import keyword\n", encoding="utf-8")
    lines = run_python("-d", "script.py").stderr.splitlines()
    assert lines[0] == " > module_input[0-0]: statements? ENDMARKER"
    assert lines[-1] == " + module_input[0-4]: statements? ENDMARKER succeeded!"
    assert lines.count(lines[0]) == 1
    assert any(line.lstrip().startswith("- statement[0-0]") and line.endswith("failed!") for line in lines)
