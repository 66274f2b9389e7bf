import random
import sys

from support import raises

# Either side of every boundary between the forms of an int.
EDGES = sorted(
    {
        sign * (2**bits + nudge)
        for bits in (0, 30, 53, 60, 62, 63, 64, 126, 127, 128, 192)
        for nudge in (-1, 0, 1)
        for sign in (1, -1)
    }
)


class Sub(int):
    pass


def pairs():
    rng = random.Random(1)
    values = EDGES + [rng.getrandbits(rng.randrange(1, 400)) * rng.choice((1, -1)) for _ in range(25)]
    return [(a, b) for a in values for b in values]


def test_division_floors_and_inverts_multiplication():
    for a, b in pairs():
        if b:
            quotient, remainder = divmod(a, b)
            assert (quotient, remainder) == (a // b, a % b)
            assert quotient * b + remainder == a
            assert 0 <= remainder < b or b < remainder <= 0


def test_division_corrects_a_guess_that_is_too_high():
    limbs = (0, 1, 2**63 - 1, 2**63, 2**64 - 1)
    numbers = [a << 128 | b << 64 | c for a in limbs for b in limbs for c in limbs][1:]
    for divisor in numbers:
        for quotient in numbers[::5]:
            assert divmod(quotient * divisor + divisor - 1, divisor) == (quotient, divisor - 1)


def test_bitwise_operations_agree_with_addition():
    for a, b in pairs():
        assert (a & b) + (a | b) == a + b
        assert (a | b) - (a & b) == a ^ b
        assert ~a == -a - 1


def test_shifts_multiply_and_floor_by_powers_of_two():
    for a in EDGES:
        for count in (0, 1, 62, 63, 64, 65, 127, 128, 129, 300):
            assert a << count == a * 2**count
            assert a >> count == a // 2**count


def test_a_subclass_computes_compares_and_hashes_as_its_value():
    for a, b in pairs():
        assert Sub(a) * Sub(b) == a * b
        assert (Sub(a) < b) == (a < b) == (a - b < 0)
    for a in EDGES:
        assert hash(Sub(a)) == hash(a)
        assert type(+Sub(a)) is int


def test_the_hash_is_the_value_modulo_a_prime():
    for a in EDGES:
        expected = abs(a) % sys.hash_info.modulus * (1 if a >= 0 else -1)
        assert hash(a) == (-2 if expected == -1 else expected)


def test_text_and_bytes_round_trip():
    for a in EDGES:
        assert int(str(a)) == int(hex(a), 0) == int(oct(a), 8) == int(bin(a), 2) == a
        for order in ("big", "little"):
            assert int.from_bytes(a.to_bytes(25, order, signed=True), order, signed=True) == a


def test_signed_bytes_hold_one_more_negative_value():
    assert (-128).to_bytes(1, signed=True) == b"\x80"
    for value in (128, -129):
        with raises(OverflowError, "int too big to convert"):
            value.to_bytes(1, signed=True)


def test_text_may_have_spaces_underscores_and_any_script():
    assert int(" -1_000\n") == -1000
    assert int("0x_ff", 0) == 255
    assert int("\u0661\u0662\u3000") == 12
    for text in ("", "1__0", "_1", "1_", "010", "0x", "1 1", "- 1"):
        with raises(ValueError, f"invalid literal for int() with base 0: {text!r}"):
            int(text, 0)


def test_decimal_text_is_limited_but_hexadecimal_is_not():
    assert len(str(10**4299)) == 4300
    with raises(ValueError):
        str(10**4300)
    with raises(ValueError):
        int("1" * 4301)
    assert int("f" * 5000, 16) == 16**5000 - 1


def test_conversion_to_float_rounds_a_tie_to_even():
    assert float(2**64 + 2**11) == 2.0**64
    assert float(2**200 + 2**147 + 1) == 2.0**200 + 2.0**148
    with raises(OverflowError, "int too large to convert to float"):
        float(2**1024 - 2**970)


def test_true_division_is_correctly_rounded_at_any_size():
    assert 10**400 / (3 * 10**399) == 10 / 3
    assert 1 / 2**1075 == 0.0
    assert (2**100 + 1) / 2**1175 == 5e-324
    with raises(OverflowError, "integer division result too large for a float"):
        10**400 / 3


def test_comparison_with_a_float_is_exact():
    assert 2**53 + 1 > 2.0**53
    assert 2**200 == 2.0**200 != 2**200 + 1
    assert -(10**400) < -1e308


def test_modular_powers_take_the_sign_of_the_modulus():
    assert pow(3, 200, -7) == 3**200 % -7
    assert pow(-(2**70), 3, 2**89 - 1) == (-(2**70)) ** 3 % (2**89 - 1)
    assert pow(38, -1, 97) == 23
    with raises(ValueError, "base is not invertible for the given modulus"):
        pow(2, -1, 4)


def test_an_absurd_size_is_refused_at_once():
    with raises(MemoryError):
        1 << 2**60
    with raises(OverflowError, "too many digits in integer"):
        1 << 2**100
    assert (-1) ** (2**100 + 1) == -1


def test_rounding_sends_a_tie_to_the_even_multiple():
    assert [round(n, -1) for n in (15, 25, -25, 26)] == [20, 20, -20, 30]


def test_zero_padding_is_grouped_like_the_digits():
    assert format(1234, "08,") == "0,001,234"
    assert format(-255, "#012_b") == "-0b1111_1111"
    assert format(2**64, "*^+22X") == "**+10000000000000000**"


def test_bytes_are_read_across_the_edges_of_words():
    for length in 7, 8, 9, 15, 16, 17:
        raw = bytes(range(200, 200 + length))
        for order, ordered in ("little", raw), ("big", raw[::-1]):
            unsigned = sum(byte << 8 * place for place, byte in enumerate(ordered))
            assert int.from_bytes(raw, order) == unsigned
            assert int.from_bytes(raw, order, signed=True) == unsigned - (1 << 8 * length)


def test_signed_bitwise_results_stay_apart_at_any_length():
    for bits in 130, 2047, 2049:
        ones = (1 << bits) - 1
        results = [-ones ^ ones, -ones | 6, -ones & ones << 1]
        assert results == [-2, 7 - (1 << bits), 1 << bits]


def test_true_division_rounds_once_on_both_sides_of_the_smallest_normal():
    for exponent in range(955, 1080):
        assert (2**53 + 1) / 2 ** (exponent + 53) == float.fromhex(f"0x1.00000000000008p-{exponent}")
        assert (2**54 + 3) / 2 ** (exponent + 54) == float.fromhex(f"0x1.0000000000000cp-{exponent}")


def test_remainders_by_a_repeated_modulus_of_two_words_are_exact():
    for modulus in 2**64, 2**64 + 1, 2**127, 2**128 - 1, 3**70, 2**127 + 2**64 - 1:
        for quotient in 0, 1, 2**64 - 1, modulus - 1, modulus, 2**191 + 12345, 7**130:
            for remainder in 0, 1, 2**63, modulus // 2, modulus - 1:
                assert (quotient * modulus + remainder) % modulus == remainder


def test_adding_a_little_to_a_long_int_carries_and_borrows():
    for base in 2**128, 2**192:
        assert [base - 1 + n for n in (-1, 1, 2)] == [base - 2, base, base | 1]
        assert (base + -1).bit_length() == base.bit_length() - 1


def test_long_ints_hash_to_their_signed_remainder():
    class Number(int):
        pass

    modulus = sys.hash_info.modulus
    for kind in int, Number:
        assert [hash(kind(sign * (modulus << 9) + sign)) for sign in (1, -1)] == [1, -2]
        assert hash(kind(-(modulus << 90))) == 0 and hash(kind(-(1 << 200))) == -pow(2, 200, modulus)


def test_decimal_text_is_read_and_checked_at_every_place():
    for length in 7, 8, 9, 16, 19, 20, 24, 41:
        digits = ("9081726354" * 5)[:length]
        value = sum(int(digit) * 10**place for place, digit in enumerate(reversed(digits)))
        assert int(digits) == value and int("9" * length) == 10**length - 1
        for place in range(1, length):
            assert int(f"{digits[:place]}_{digits[place:]}") == value
            for stray in b"/:a\xb0\xff":
                with raises(ValueError):
                    int(digits[:place].encode() + bytes([stray]) + digits[place:].encode())
    assert int("0" * 16, 0) == 0 and int(str(2**64)) == 2**64 and int("10000000", 9) == 9**7
