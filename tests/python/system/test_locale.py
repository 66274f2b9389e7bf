import os
import subprocess
from pathlib import Path

from support import output_of

CHARACTERS = """
<code_set_name> ANSI_X3.4-1968
<escape_char> /
CHARMAP
<U0000>..<U007F> /x00
END CHARMAP
"""

LOCALE = """
LC_TIME
era "+:1:2020/01/01:+*:New:%EC";"+:1:1900/01/01:2019/12/31:Old:%EC"
alt_digits "nil";"one";"two"
END LC_TIME
"""


def test_every_era_and_every_alternative_digit_is_listed():
    Path("characters").write_text(CHARACTERS)
    Path("source").write_text(LOCALE)
    # It complains of all that is left out, and makes the locale all the same.
    subprocess.run(
        ["localedef", "-c", "-f", "./characters", "-i", "./source", "./small"], capture_output=True, check=False
    )
    program = """
        from locale import ALT_DIGITS, ERA, LC_TIME, nl_langinfo, setlocale
        for name in ("C", "small"):
            setlocale(LC_TIME, name)
            print(nl_langinfo(ERA), nl_langinfo(ALT_DIGITS), sep="|")
    """
    assert output_of(program, env={**os.environ, "LOCPATH": os.getcwd()}).splitlines() == [
        "|",
        "+:1:2020/01/01:+*:New:%EC;+:1:1900/01/01:2019/12/31:Old:%EC|nil;one;two",
    ]
