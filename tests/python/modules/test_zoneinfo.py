import io
import pickle
import struct
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo, _zoneinfo

from support import only_imugi, raises


def zone_file(rule, transitions=(), periods=((0, 0, 0),), names=b"LMT\0"):
    """A TZif file. A transition is (instant, period), and a period is (offset, is_summer, start of its name)."""
    empty_first_part = b"TZif2" + bytes(39)
    header = b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, len(transitions), len(periods), len(names))
    body = b"".join(struct.pack(">q", instant) for instant, _ in transitions) + bytes(i for _, i in transitions)
    body += b"".join(struct.pack(">lbb", *period) for period in periods) + names
    return io.BytesIO(empty_first_part + header + body + b"\n" + rule.encode() + b"\n")


def answers(zone, moment):
    local = moment.replace(tzinfo=UTC).astimezone(zone)
    readings = [moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]
    return local.isoformat(), local.fold, [(r.utcoffset(), r.dst(), r.tzname()) for r in readings]


def test_rules_agree_with_the_library_all_year():
    for rule in ["EST5EDT,M3.2.0,M11.1.0", "AEST-10AEDT,M10.1.0,M4.5.0/3", "IST-1GMT0,M10.5.0,M3.5.0/1", "<+09>-9"]:
        native, model = ZoneInfo.from_file(zone_file(rule)), _zoneinfo.ZoneInfo.from_file(zone_file(rule))
        for hour in range(366 * 24):
            moment = datetime(2024, 1, 1) + timedelta(hours=hour)
            if moment.weekday() >= 5:
                assert answers(native, moment) == answers(model, moment)


def test_hour_after_clocks_go_back_is_folded():
    periods = [(3600, 0, 0), (7200, 1, 4)]
    zone = ZoneInfo.from_file(zone_file("STD-1", [(0, 0), (100_000, 1), (200_000, 0)], periods, b"STD\0SUM\0"))
    moments = [datetime.fromtimestamp(instant, zone) for instant in (199_999, 200_000, 203_599, 203_600)]
    assert [(m.tzname(), m.dst().seconds, m.fold) for m in moments] == [
        ("SUM", 3600, 0),
        ("STD", 0, 1),
        ("STD", 0, 1),
        ("STD", 0, 0),
    ]


def test_only_a_fixed_zone_answers_for_a_time():
    assert time(tzinfo=ZoneInfo.from_file(zone_file("LMT0"))).utcoffset() == timedelta(0)
    assert time(tzinfo=ZoneInfo.from_file(zone_file("EST5EDT,M3.2.0,M11.1.0"))).utcoffset() is None


def test_damaged_file_is_refused():
    for rule in ["EST", "EST5EDT", "EST5EDT,M13.1.0,M11.1.0", "EST25", "EST5EDT,J0,J9", "<EST5"]:
        with raises(ValueError):
            ZoneInfo.from_file(zone_file(rule))
    with raises(ValueError, "Invalid transition index found while reading TZif: 3"):
        ZoneInfo.from_file(zone_file("LMT0", [(0, 3)]))


def test_key_gives_one_object_until_the_cache_is_cleared():
    import os
    import zoneinfo

    with open("Here", "wb") as file:
        file.write(zone_file("LMT0").read())
    zoneinfo.reset_tzpath([os.getcwd()])
    zone = ZoneInfo("Here")
    assert zone is ZoneInfo("Here") is pickle.loads(pickle.dumps(zone)) is not ZoneInfo.no_cache("Here")
    ZoneInfo.clear_cache(only_keys=["Here"])
    assert ZoneInfo("Here") is not zone
    assert repr(zone) == "zoneinfo.ZoneInfo(key='Here')"


@only_imugi
def test_a_damaged_file_leaves_no_half_made_zone_to_finalize():
    offsets = []

    class Watched(ZoneInfo):
        def __del__(self):
            offsets.append(self.utcoffset(datetime(2020, 1, 1)))

    with raises(ValueError):
        Watched.from_file(io.BytesIO(b"not a zone"))
    assert offsets == []
