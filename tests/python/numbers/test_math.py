import cmath
import math
import random
import statistics
from fractions import Fraction

from support import raises


def test_a_pole_is_a_domain_error_and_an_overflow_a_range_error():
    for function, x in ((math.sqrt, -1), (math.log, 0), (math.atanh, 1), (math.gamma, -2), (cmath.log, 0)):
        with raises(ValueError, "math domain error"):
            function(x)
    for function in (math.exp, math.cosh, math.gamma, cmath.exp):
        with raises(OverflowError, "math range error"):
            function(1000)


def test_logarithms_take_ints_too_large_for_a_float():
    assert math.log10(10**1000) == 1000
    assert math.log2(2**5000) == 5000


def test_gamma_has_cpythons_digits():
    assert (math.gamma(0.5), math.gamma(6), math.lgamma(3)) == (1.7724538509055159, 120, 0.693147180559945)


def test_fsum_rounds_only_once():
    rng = random.Random(3)
    for _ in range(200):
        values = [rng.uniform(-1, 1) * 2.0 ** rng.randrange(-80, 80) for _ in range(12)]
        assert math.fsum(values) == float(sum(map(Fraction, values)))
    assert math.fsum([1e16, 1, 1e-16]) == 1e16 + 2


def test_sumprod_keeps_what_floats_would_lose():
    assert math.sumprod([1e100, 1.0, -1e100], [1.0, 3, 1.0]) == 3
    assert math.sumprod([2**70, 1], [2, Fraction(1, 2)]) == 2**71 + Fraction(1, 2)


def test_distances_neither_overflow_nor_vanish():
    assert math.hypot(3 * 2.0**1000, 4 * 2.0**1000) == 5 * 2.0**1000
    assert math.dist((3 * 5e-324, 0), (0, 4 * 5e-324)) == 5 * 5e-324


def test_counting_functions_agree_with_the_factorial():
    for n in (0, 5, 20, 21, 66, 67, 200):
        assert math.factorial(n) == math.prod(range(1, n + 1))
        for k in range(0, n + 1, 3):
            assert math.perm(n, k) == math.factorial(n) // math.factorial(n - k) == math.comb(n, k) * math.factorial(k)


def test_isqrt_is_exact_beside_a_square():
    for root in (1, 2**26 - 1, 2**26 + 1, 2**31, 2**64, 10**50):
        assert (math.isqrt(root * root - 1), math.isqrt(root * root)) == (root - 1, root)


def test_nextafter_steps_across_zero():
    assert math.nextafter(-5e-324, 1, steps=3) == 1e-323


def test_the_sign_of_zero_picks_the_side_of_a_branch_cut():
    assert (cmath.sqrt(complex(-4, 0.0)), cmath.sqrt(complex(-4, -0.0))) == (2j, -2j)


def test_a_seed_gives_the_numbers_that_it_does_everywhere():
    rng = random.Random(42)
    assert (rng.random(), rng.getrandbits(5), rng.getrandbits(70)) == (0.6394267984578837, 0, 281774556622676705531)


def test_normal_quantiles():
    assert [statistics.NormalDist().inv_cdf(p) for p in (0.6, 0.01, 1e-20)] == [
        0.2533471031357998,
        -2.3263478740408408,
        -9.262340089798405,
    ]
