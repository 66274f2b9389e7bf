import io

import h5py
import matplotlib.figure
import numpy
import shapely
from scipy import integrate, optimize, sparse, spatial, stats
from sklearn import ensemble, linear_model, pipeline, preprocessing


def test_scipy_calls_back_from_c_fortran_and_cython():
    assert abs(integrate.quad(lambda x: x * x, 0, 3)[0] - 9) < 1e-9
    assert abs(optimize.minimize(lambda x: (x[0] - 2) ** 2, [0], method="L-BFGS-B").x[0] - 2) < 1e-5
    assert optimize.linprog([-1], bounds=[(0, 4)]).x.tolist() == [4]
    assert (sparse.eye(3, format="csr") * 2).sum() == 6
    assert spatial.KDTree([[0, 0], [5, 5]]).query([4, 4])[1] == 1
    assert stats.norm.cdf(0) == 0.5


def test_matplotlib_renders_through_pybind11():
    figure = matplotlib.figure.Figure(figsize=(2, 2))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], label="$x^2$")
    axes.contour(numpy.arange(9).reshape(3, 3))
    axes.legend()
    for kind, start in [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]:
        file = io.BytesIO()
        figure.savefig(file, format=kind)
        assert file.getvalue().startswith(start)


def test_scikit_learn_fits_on_several_threads():
    points, labels = numpy.arange(40.0).reshape(-1, 1), [0] * 20 + [1] * 20
    forest = ensemble.RandomForestClassifier(8, n_jobs=2, random_state=0)
    for model in forest, pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression()):
        assert model.fit(points, labels).predict([[2], [37]]).tolist() == [0, 1]


def test_shapely_measures_arrays_of_shapes():
    squares = [shapely.box(0, 0, 2, 2), shapely.box(1, 1, 3, 3)]
    assert shapely.area(squares).tolist() == [4, 4] and shapely.union_all(squares).area == 7


def test_h5py_stores_arrays_and_text():
    with h5py.File("data.h5", "w") as file:
        file["group/numbers"] = numpy.arange(5)
        file.attrs["name"] = "이무기"
    with h5py.File("data.h5") as file:
        assert file["group/numbers"][1:3].tolist() == [1, 2] and file.attrs["name"] == "이무기"
