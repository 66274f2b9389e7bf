"""One package for each of the other ways of binding C and C++."""

import pickle

import faiss
import gmpy2
import jax
import numpy
import pyinstrument
from rdkit import Chem


def test_rdkit_works_through_boost_python():
    phenol = pickle.loads(pickle.dumps(Chem.MolFromSmiles("c1ccccc1O")))
    assert "".join(atom.GetSymbol() for atom in phenol.GetAtoms()) == "CCCCCCO"


def test_faiss_works_through_swig():
    index = faiss.IndexFlatL2(2)
    index.add(numpy.eye(2, dtype="f"))
    assert index.search(numpy.array([[0, 1]], "f"), 1)[1].tolist() == [[1]]


def test_jax_works_through_nanobind():
    jax.config.update("jax_platforms", "cpu")
    assert jax.jit(jax.grad(lambda x: (x**2).sum()))(jax.numpy.arange(3.0)).tolist() == [0, 2, 4]
    assert jax.tree.map(lambda x: x + 1, {"a": [1, 2.5]}) == {"a": [2, 3.5]}


def test_gmpy2_reads_and_writes_the_digits_of_ints():
    for n in 0, -5, 2**40, 2**62, -(2**200) - 1:
        assert int(gmpy2.mpz(n) * 3) == 3 * n and hash(gmpy2.mpz(n)) == hash(n)


def test_pyinstrument_samples_from_a_profile_hook():
    def work():
        return sum(n * n for n in range(300_000))

    with pyinstrument.Profiler() as profiler:
        work()
    assert "work" in profiler.output_text()
