import os
import pickle
import time as clock
from datetime import UTC, date, datetime, time, timedelta, timezone

from support import output_of, raises

SEOUL = timezone(timedelta(hours=9), "KST")


def test_ordinals_and_weeks_round_trip_over_the_whole_calendar():
    for ordinal in (*range(1, date.max.toordinal(), 997), date.max.toordinal()):
        day = date.fromordinal(ordinal)
        assert day.toordinal() == ordinal
        assert date.fromisocalendar(*day.isocalendar()) == day
    assert date(2000, 3, 1) - date(1900, 2, 28) == timedelta(36526)
    assert date(2021, 1, 3).isocalendar() == (2020, 53, 7)


def test_a_timedelta_rounds_once_and_to_even():
    assert [timedelta(microseconds=n).microseconds for n in (0.5, 1.5, 2.5)] == [0, 2, 2]
    assert timedelta(microseconds=0.4, milliseconds=0.0004).microseconds == 1
    assert str(-timedelta(hours=1.5)) == "-1 day, 22:30:00"
    assert timedelta.max // timedelta.resolution == 86399999999999999999


def test_the_same_instant_is_equal_in_any_zone():
    noon = datetime(2024, 2, 29, 12, tzinfo=UTC)
    assert noon.astimezone(SEOUL).isoformat() == "2024-02-29T21:00:00+09:00"
    assert len({noon, noon.astimezone(SEOUL)}) == 1
    with raises(TypeError, "can't subtract offset-naive and offset-aware datetimes"):
        noon - noon.replace(tzinfo=None)


def test_a_repeated_local_hour_is_told_apart_by_its_fold():
    os.environ["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
    clock.tzset()
    first, second = datetime.fromtimestamp(1414906200), datetime.fromtimestamp(1414909800)
    assert (first.time(), first.fold, second.time(), second.fold) == (time(1, 30), 0, time(1, 30), 1)
    assert (first.timestamp(), second.timestamp()) == (1414906200, 1414909800)


def test_iso_text_is_read_in_its_many_forms():
    expected = datetime(2020, 1, 2, 3, 4, 5, 600000, UTC)
    for text in ("2020-01-02T03:04:05.6Z", "20200102 030405,6000009+00", "2020-W01-4T12:04:05.600+09:00"):
        assert datetime.fromisoformat(text) == expected
    with raises(ValueError, "Invalid isoformat string: '2020-0102'"):
        date.fromisoformat("2020-0102")


def test_strftime_mixes_its_own_codes_with_the_systems():
    moment = datetime(2020, 1, 2, 3, 4, 5, 6, SEOUL)
    assert f"{moment:%Y년 %m-%d %H:%M:%S.%f %:z %Z}" == "2020년 01-02 03:04:05.000006 +09:00 KST"
    assert f"{moment:%d %b %Y %%f %z}" == "02 Jan 2020 %f +0900"


def test_everything_pickles():
    for value in (date.max, time(1, fold=1), datetime(1, 1, 1, tzinfo=SEOUL, fold=1), timedelta.min, UTC):
        assert repr(pickle.loads(pickle.dumps(value))) == repr(value)


def test_arithmetic_keeps_a_subclass():
    class Deadline(datetime):
        pass

    assert type(Deadline(2020, 1, 1) + timedelta(1)) is Deadline
    with raises(OverflowError, "date value out of range"):
        datetime.max + timedelta.resolution


def test_constructors_complain_without_naming_themselves():
    with raises(TypeError, "function missing required argument 'month' (pos 2)"):
        datetime(2020)
    with raises(TypeError, "'era' is an invalid keyword argument for this function"):
        datetime(2020, 1, 1, era=1)


def test_a_sum_carries_from_microseconds_to_months():
    tick = timedelta(microseconds=1)
    assert datetime(2023, 2, 27, 23, 59, 59, 999_999) + tick == datetime(2023, 2, 28)
    assert datetime(2023, 2, 28, 23, 59, 59, 999_999) + tick == datetime(2023, 3, 1)
    assert datetime(2023, 3, 2) + -tick == datetime(2023, 3, 1, 23, 59, 59, 999_999)
    assert -tick + datetime(2023, 3, 1) == datetime(2023, 2, 28, 23, 59, 59, 999_999)
    assert (datetime(2023, 3, 1, fold=1, tzinfo=UTC) + tick).fold == 0


def test_a_date_is_read_from_the_first_ten_characters_of_any_timestamp():
    for stamp in ("2020-01-02T03:04", "20200102T0304", "2020-W01-4T03:04", "2020W014T0304"):
        assert date.fromisoformat(stamp[:10]) == date(2020, 1, 2)
    with raises(ValueError, "Invalid isoformat string: '20200102T'"):
        date.fromisoformat("20200102T")


def test_local_time_is_refused_within_a_day_of_either_limit():
    program = """
        from datetime import UTC, date, datetime
        first = datetime.min.replace(tzinfo=UTC).timestamp()
        for attempt in [
            lambda: datetime.fromtimestamp(first + 3600),
            lambda: datetime.min.replace(fold=1).astimezone(UTC),
            lambda: datetime.max.astimezone(UTC),
            lambda: datetime.fromtimestamp(first + 86400),
            lambda: date.fromtimestamp(first),
        ]:
            try:
                print(attempt())
            except ValueError as error:
                print(error)
    """
    assert output_of(program, env={**os.environ, "TZ": "UTC"}).splitlines() == [
        "year 0 is out of range",
        "year 0 is out of range",
        "year 10000 is out of range",
        "0001-01-02 00:00:00",
        "0001-01-01",
    ]
