"""The manual is true: the tour's commands print what it shows, and every link leads somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support import only_imugi, run_python

PROJECT = Path(__file__).resolve().parents[3]
TOUR = (PROJECT / "docs" / "tour.md").read_text(encoding="utf-8")


def commands_of(section):
    """Each `$ command` in a numbered section of the tour, with the text after it."""
    text = TOUR.split(f"\n## {section}. ")[1].split("\n## ")[0]
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    return [entry.split("\n", 1) for entry in re.split(r"^\$ ", blocks, flags=re.MULTILINE)[1:]]


def pattern_for(shown):
    """A line of `...` stands for any lines, and `...` within a line for any part of it."""
    return "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r" *\n"
        for line in shown.splitlines()
    )


def follow(section):
    shutil.copytree(PROJECT / "examples", "examples", ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    if not Path("build").exists():
        Path("build").symlink_to(Path(sys.executable).resolve().parent)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    commands = commands_of(section)
    assert commands
    for command, shown in commands:
        result = subprocess.run(["sh", "-c", f"{command} 2>&1"], env=environment, input=b"", capture_output=True)
        output = result.stdout.decode()
        assert re.fullmatch(pattern_for(shown), output), f"$ {command}\n{output}"


@only_imugi
def test_tour_of_print_is_true():
    follow(1)


@only_imugi
def test_tour_of_tokens_grammar_and_with_is_true():
    follow(2)


@only_imugi
def test_tour_of_start_up_is_true():
    follow(3)


@only_imugi
def test_tour_of_the_loop_is_true():
    follow(4)
    assert "BINARY_OP" in Path("page.html").read_text(encoding="utf-8")


@only_imugi
def test_tour_of_scopes_is_true():
    follow(5)


def test_every_link_leads_to_a_file_and_its_heading():
    for page in [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`[^`]*`", "code", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{page.name} links to {path}#{anchor}"


@only_imugi
def test_the_manual_page_has_every_option_and_variable():
    page = (PROJECT / "docs" / "imugi.1").read_text(encoding="utf-8").replace("\\-", "-")
    names = re.findall(
        r"^-X (?!opt)\w+|^--?[\w-]+|\b(?:PYTHON|IMUGI_)[A-Z]\w+", run_python("--help-all").stdout, re.MULTILINE
    )
    assert len(names) > 50
    missing = [name for name in names if not re.search(rf'[ "]{name}\b', page)]
    assert not missing, missing


def test_the_examples_for_contributors_are_the_real_code():
    page = (PROJECT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    examples = re.findall(r"^```c\n// (\S+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert len(examples) == page.count("```c\n")
    for path, example in examples:
        for excerpt in example.split("...\n"):
            assert excerpt in (PROJECT / path).read_text(encoding="utf-8"), f"{path} lacks:\n{excerpt}"


@only_imugi
def test_the_example_of_an_extension_builds_and_runs():
    page = (PROJECT / "docs" / "extensions.md").read_text(encoding="utf-8")
    source, commands = re.search(r"^```c\n(.*?)^```\s+```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL).groups()
    Path("vowels.c").write_text(source, encoding="utf-8")
    script = f'imugi() {{ "$0" "$@"; }}\n{commands}'
    result = subprocess.run(["sh", "-ec", script, sys.executable], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == (commands.split("# ")[-1], "")
