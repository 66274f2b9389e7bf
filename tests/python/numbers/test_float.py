import math
import random
import struct
from fractions import Fraction

from support import raises


def samples(count):
    rng = random.Random(2)
    anywhere = struct.unpack(f"{count}d", rng.randbytes(8 * count))
    everyday = [round(rng.uniform(-1000, 1000), rng.randrange(12)) for _ in range(count)]
    return [x for x in (*anywhere, *everyday) if math.isfinite(x)]


def test_repr_reads_back_and_no_shorter_text_does():
    for x in samples(1500) + [2.0**n for n in range(-1074, 1024, 7)]:
        assert float(repr(x)) == x
        digits = repr(abs(x)).split("e")[0].replace(".", "").strip("0")
        if len(digits) > 1:
            assert float(f"{x:.{len(digits) - 2}e}") != x


def test_repr_takes_an_exponent_at_the_same_sizes_as_cpython():
    values = (1e15, 1e16, 1e-4, 1e-5, 5e-324, 1e23, -0.0)
    assert list(map(repr, values)) == ["1000000000000000.0", "1e+16", "0.0001", "1e-05", "5e-324", "1e+23", "-0.0"]


def test_fixed_formats_and_round_use_the_exact_value():
    for x in samples(300):
        for places in (0, 2, 30):
            nearest = round(Fraction(x), places)
            assert Fraction(f"{x:.{places}f}") == nearest
            assert round(x, places) == float(nearest)


def test_a_tie_goes_to_the_even_digit():
    assert f"{0.5:.0f} {1.5:.0f} {0.125:.2f} {2.675:.2f} {9.5:.0e}" == "0 2 0.12 2.67 1e+01"


def test_format_flags():
    assert f"{1.0:#g} {100.0:.3} {-0.001:z.1f} {0.256:.1%}" == "1.00000 1e+02 0.0 25.6%"
    assert f"{1234.5:012,.2f} {math.inf:06}" == "0,001,234.50 000inf"


def test_a_distant_digit_breaks_a_tie_in_reading():
    assert float("9007199254740993") == 2.0**53
    assert float("9007199254740993." + "0" * 2000 + "1") == 2.0**53 + 2
    assert float("0." + "0" * 5000 + "1e5001") == 1.0


def test_malformed_text_is_refused():
    for text in ("", ".", "1e", "1_.0", "1._0", "0x1", "infinit", "1.0\0"):
        with raises(ValueError, f"could not convert string to float: {text!r}"):
            float(text)


def test_hexadecimal_text_and_ratios_are_exact():
    for x in samples(200):
        assert float.fromhex(x.hex()) == x
        numerator, denominator = x.as_integer_ratio()
        assert numerator / denominator == x
        assert hash(x) == hash(Fraction(x))


def test_a_hexadecimal_subnormal_is_rounded_once():
    assert float.fromhex("0x0.ffffffffffffe4p-1022") == float.fromhex("0x0.ffffffffffffep-1022")
    assert float.fromhex("0x0.ffffffffffffecp-1022") == float.fromhex("0x0.fffffffffffffp-1022")


def test_the_remainder_takes_the_sign_of_the_divisor():
    assert divmod(-7.5, 2) == (-4.0, 0.5)
    assert repr(4.0 % -2) == "-0.0"
    assert 1 // 0.1 == 9.0


def test_a_nan_is_found_in_a_container_only_by_identity():
    nan = float("nan")
    assert nan in [nan]
    assert float("nan") not in {nan}


def test_powers_may_be_complex_or_overflow():
    assert (-4.0) ** 0.5 == complex(1.2246467991473532e-16, 2)
    with raises(OverflowError, "(34, 'Numerical result out of range')"):
        1e300**2


def test_complex_text_round_trips():
    for text in ("1j", "(-0-1j)", "(1.5+infj)", "(nan-2e-09j)"):
        assert repr(complex(text)) == text
    assert complex(" ( 1-j ) ") == 1 - 1j
    assert format(1.5 - 2j, ">14.2f") == "    1.50-2.00j"


def test_complex_division_does_not_overflow_on_the_way():
    assert (1e200 + 1e200j) / (1e200 + 1e200j) == 1
    with raises(ZeroDivisionError, "complex division by zero"):
        1j / 0
