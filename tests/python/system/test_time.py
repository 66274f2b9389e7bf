import inspect
import os
import time

from support import raises


def test_time_before_the_epoch_rounds_down():
    assert time.gmtime(-0.5) == (1969, 12, 31, 23, 59, 59, 2, 365, 0)


def test_zone_follows_the_environment():
    os.environ["TZ"] = "AEST-10AEDT,M10.1.0,M4.1.0"
    time.tzset()
    assert (time.timezone, time.altzone, time.tzname) == (-36000, -39600, ("AEST", "AEDT"))
    date = time.localtime(0)
    assert (date.tm_hour, date.tm_zone, date.tm_gmtoff, time.mktime(date)) == (11, "AEDT", 39600, 0)


def test_any_character_passes_through_a_format():
    assert time.strftime("%Y년 %m월\0\udcff%%", time.gmtime(0)) == "1970년 01월\0\udcff%"
    assert time.strftime("%c" * 500, time.gmtime(0)) == time.asctime(time.gmtime(0)) * 500


def test_impossible_times_are_refused():
    with raises(ValueError, "month out of range"):
        time.asctime((2000, 13, 1, 0, 0, 0, 0, 1, 0))
    with raises(OverflowError, "timestamp out of range for platform time_t"):
        time.gmtime(1e200)
    with raises(ValueError, "sleep length must be non-negative"):
        time.sleep(-1e-12)
    with raises(ValueError, "Invalid value NaN (not a number)"):
        time.sleep(float("nan"))


def test_an_optional_time_may_be_none_or_left_out():
    assert time.gmtime(None).tm_year >= 2024 and time.localtime().tm_year >= 2024
    with raises(ValueError):
        inspect.signature(time.ctime)
