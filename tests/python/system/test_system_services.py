"""syslog and libuuid talk to services of the machine, so these tests put stand-ins in the libraries' place."""

import os
import subprocess
import textwrap

from support import only_imugi, run_python

LOG = r"""
#include <stdarg.h>
#include <stdio.h>
static const char *name;
void openlog(const char *ident, int options, int facility) {
    if (ident) name = ident;
    printf("open %d %d\n", options, facility);
}
void closelog(void) { puts("close"); }
#define REPORT \
    va_list rest; \
    va_start(rest, format); \
    printf("%s <%d> ", name, priority); \
    vprintf(format, rest); \
    puts("");
void syslog(int priority, const char *format, ...) { REPORT }
void __syslog_chk(int priority, int flag, const char *format, ...) { REPORT }
"""

UUID = """
int uuid_generate_time_safe(unsigned char *bytes) {
    for (int i = 0; i < 16; i++) bytes[i] = i;
    return -1;
}
"""


def run_with_stand_in(library, source, program):
    # A program linked with libuuid asks for this version of the symbol.
    with open("versions", "w") as file:
        file.write("UUID_2.20 { global: uuid_*; };")
    command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{library},--version-script=versions", "-o", library, "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    with open("script.py", "w", encoding="utf-8") as file:
        # The loader only warns of a library that it cannot preload.
        file.write(f"assert {os.path.abspath(library)!r} in open('/proc/self/maps').read()\n")
        file.write(textwrap.dedent(program))
    result = run_python(os.path.abspath("script.py"), env=os.environ | {"LD_PRELOAD": f"./{library}"})
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_the_log_opens_itself_under_the_name_of_the_script():
    program = """
        import syslog
        syslog.syslog("100%s 한글")
        syslog.closelog()
        syslog.closelog()
    """
    assert run_with_stand_in("log.so", LOG, program) == ["open 0 8", "script.py <6> 100%s 한글", "close"]


def test_the_log_keeps_the_name_that_it_was_given():
    program = """
        import syslog
        syslog.openlog("-".join("abc"), syslog.LOG_PID, facility=syslog.LOG_MAIL)
        litter = ["-".join("xyz") for _ in range(100)]
        syslog.syslog(syslog.LOG_ERR, "failed")
    """
    assert run_with_stand_in("log.so", LOG, program) == ["open 1 16", "a-b-c <3> failed"]


def test_a_bad_message_is_not_logged():
    program = """
        import syslog
        for arguments in [(), (b"a",), (1, None), ("a\\0",)]:
            try:
                syslog.syslog(*arguments)
            except (TypeError, ValueError) as error:
                print(error)
    """
    assert run_with_stand_in("log.so", LOG, program) == [
        "syslog.syslog requires 1 to 2 arguments",
        "syslog() argument 1 must be str, not bytes",
        "syslog() argument 2 must be str, not None",
        "embedded null character",
    ]


def test_masks_select_priorities():
    import syslog

    assert (syslog.LOG_MASK(syslog.LOG_ERR), syslog.LOG_UPTO(syslog.LOG_ERR)) == (8, 15)
    before = syslog.setlogmask(15)
    assert syslog.setlogmask(before) == 15


def test_uuid1_comes_from_the_library():
    program = """
        import uuid
        made = uuid.uuid1()
        print(made, made.is_safe.name)
    """
    assert run_with_stand_in("libuuid.so.1", UUID, program) == ["00010203-0405-0607-0809-0a0b0c0d0e0f unsafe"]


@only_imugi
def test_an_unusable_library_is_reported_with_its_package():
    program = """
        try:
            import _uuid
        except ImportError as error:
            print(error)
    """
    (message,) = run_with_stand_in("libuuid.so.1", "int nothing;", program)
    assert message.endswith("(install the package libuuid1)")
