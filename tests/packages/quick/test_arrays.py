import datetime
import io
import pickle
import tracemalloc
import warnings

import numpy
import pandas

from support import raises


def test_numpy_computes_and_shares_its_memory():
    matrix = numpy.arange(6.0).reshape(2, 3)
    assert (matrix @ matrix.T).tolist() == [[5, 14], [14, 50]]
    assert numpy.linalg.solve([[2, 0], [0, 4]], [1, 1]).tolist() == [0.5, 0.25]
    assert memoryview(matrix.T).strides == (8, 24)
    assert numpy.array([2**70, 1.5, "a"], dtype=object).tolist() == [2**70, 1.5, "a"]
    assert pickle.loads(pickle.dumps(matrix, 5)).tolist() == matrix.tolist()
    assert numpy.datetime64("2024-02-29").item() == datetime.date(2024, 2, 29)


def test_numpy_warns_and_raises_as_its_context_says():
    with warnings.catch_warnings(record=True, action="always") as caught:
        numpy.ones(1) / 0
    assert [(warning.category, warning.filename) for warning in caught] == [(RuntimeWarning, __file__)]
    with numpy.errstate(divide="raise"), raises(FloatingPointError):
        numpy.ones(1) / 0


def test_tracemalloc_sees_an_arrays_memory():
    tracemalloc.start()
    try:
        array = numpy.zeros(100_000)
        only_arrays = [tracemalloc.DomainFilter(True, numpy.lib.tracemalloc_domain)]
        assert [trace.size for trace in tracemalloc.take_snapshot().filter_traces(only_arrays).traces] == [array.nbytes]
    finally:
        tracemalloc.stop()


def test_pandas_reads_groups_and_resamples():
    text = "day,city,sales\n2024-01-01,서울,3\n2024-01-02,부산,4\n2024-02-01,서울,5\n"
    table = pandas.read_csv(io.StringIO(text), parse_dates=["day"])
    assert table.groupby("city").sales.sum().to_dict() == {"부산": 4, "서울": 8}
    assert table.set_index("day").sales.resample("MS").sum().tolist() == [7, 5]
    moment = table.day[0].tz_localize(datetime.UTC) + datetime.timedelta(hours=1)
    assert moment.to_pydatetime() == datetime.datetime(2024, 1, 1, 1, tzinfo=datetime.UTC)
