import _pydecimal
import decimal
import pickle
import random
import threading
from decimal import Context, Decimal, localcontext
from fractions import Fraction

from support import raises

UNARY = ("abs", "minus", "exp", "ln", "log10", "sqrt", "logb", "normalize", "next_plus", "to_integral_exact")
BINARY = ("add", "subtract", "multiply", "divide", "divide_int", "remainder", "remainder_near", "quantize", "max_mag")
ROUNDINGS = [name for name in dir(decimal) if name.startswith("ROUND_")]


def random_text(rng):
    if rng.random() < 0.1:
        return rng.choice(("0", "-0E+3", "1", "10.0", "Inf", "-Inf", "NaN7", "sNaN"))
    return f"{rng.choice('+-')}{rng.getrandbits(rng.choice((4, 30, 64, 140)))}E{rng.randrange(-45, 8)}"


def outcome(module, settings, name, texts):
    context = module.Context(**settings, traps=[])
    result = getattr(context, name)(*map(module.Decimal, texts))
    return str(result), sorted(signal.__name__ for signal, is_set in context.flags.items() if is_set)


def test_results_and_flags_are_those_of_the_librarys_own_arithmetic():
    rng = random.Random(6)
    for _ in range(100):
        settings = {"prec": rng.choice((1, 9, 28, 50)), "rounding": rng.choice(ROUNDINGS), "Emin": -60, "Emax": 60}
        settings["clamp"] = rng.randrange(2)
        for name in UNARY + BINARY:
            texts = [random_text(rng) for _ in range(1 + (name in BINARY))]
            expected = outcome(_pydecimal, settings, name, texts)
            assert outcome(decimal, settings, name, texts) == expected, (settings, name, texts)


def assert_as_in_the_library(settings, name, *operands):
    texts = [str(operand) for operand in operands]
    assert outcome(decimal, settings, name, texts) == outcome(_pydecimal, settings, name, texts), (settings, texts)


def test_products_round_rightly_at_the_edges_of_machine_words():
    edges = (0, 15, 2**64 - 1, 2**64, 10**19, 10**19 + 1, 10**19 - 1, 5 * 10**27 + 5, 10**37, 2**126 - 1, 2**126)
    for rounding in ROUNDINGS:
        for precision in (1, 19, 28, 37, 38, 39):
            for i, left in enumerate(edges):
                for right in edges[i:]:
                    assert_as_in_the_library({"prec": precision, "rounding": rounding}, "multiply", -left, right)


def test_a_product_that_rounds_up_to_a_power_of_ten_heeds_the_exponents_limits():
    for clamp in (0, 1):
        settings = {"prec": 28, "Emin": -60, "Emax": 60, "clamp": clamp}
        for exponent in (*range(-102, -97), *range(-62, -58), *range(18, 24)):
            assert_as_in_the_library(settings, "multiply", f"{10**20 - 1}E{exponent}", 10**20 + 1)


def test_a_long_sum_that_carries_rounds_its_last_digit():
    fills_the_low_limb = 10 * 2**330 - 10**100
    for rounding in ROUNDINGS:
        for addend in (*range(1, 21), fills_the_low_limb, 10**100 - 1):
            assert_as_in_the_library({"prec": 100, "rounding": rounding}, "add", 10**100 - 1, addend)


def test_powers_are_exact_where_they_can_be():
    assert [str(Decimal("1.10") ** n) for n in (2, 0, -1)] == ["1.2100", "1", "0.9090909090909090909090909091"]
    assert str(Decimal(4) ** Decimal("0.5")) == "2.000000000000000000000000000"
    assert pow(Decimal("3E+5"), 20, 1001) == pow(300000, 20, 1001)


def test_the_work_does_not_grow_with_the_exponent_or_an_unused_precision():
    with localcontext(Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN):
        assert Decimal("1E+99999999999999999") + 1 == Decimal("1E+99999999999999999")
        assert 3 % Decimal("1E+99999999999999999") == 3
    with localcontext(prec=decimal.MAX_PREC):
        assert (Decimal(1) / 64, Decimal("2.25").sqrt()) == (Decimal("0.015625"), Decimal("1.5"))


def test_a_trap_raises_its_signal_with_the_condition():
    with raises(decimal.InvalidOperation, "[<class 'decimal.ConversionSyntax'>]"):
        Decimal("1.2.3")
    context = Context(traps=[])
    assert context.divide(1, 0) == Decimal("Infinity")
    assert [signal for signal, is_set in context.flags.items() if is_set] == [decimal.DivisionByZero]


def test_flags_outlive_their_context():
    assert Context(flags=[decimal.Inexact]).flags[decimal.Inexact]


def test_each_thread_has_a_context_of_its_own():
    seen = []
    with localcontext(prec=3):
        thread = threading.Thread(target=lambda: seen.append(decimal.getcontext().prec))
        thread.start()
        thread.join()
    assert seen == [28]


def test_equal_numbers_of_any_type_hash_alike():
    assert len({Decimal("0.50"), 0.5, Fraction(1, 2), Decimal("5E+2"), 500}) == 2
    assert Decimal("0.1") < 0.1


def test_text_is_not_limited_as_an_ints_is():
    assert str(Decimal("7" * 5000)) == "7" * 5000


def test_formats():
    amount = Decimal("-1234.505")
    assert f"{amount:,.2f} {amount:.2e} {amount:012} {amount:.3}" == "-1,234.50 -1.23e+3 -0001234.505 -1.23E+3"
    assert f"{Decimal(11):07,} {Decimal(11):0=7,}" == "000,011 0000011"
    assert Decimal("1.2E+7").to_eng_string() == "12E+6"


def test_numbers_and_contexts_pickle():
    for value in (Decimal("-0.00"), Decimal("sNaN12"), decimal.BasicContext):
        assert repr(pickle.loads(pickle.dumps(value))) == repr(value)


def test_short_quotients_round_as_the_pure_module_has_them():
    chance = random.Random(5)
    roundings = [name for name in dir(decimal) if name.startswith("ROUND_")]

    def number(most_digits):
        limit = 10 ** chance.randint(1, most_digits)
        return f"{chance.choice([limit - 1, limit, -chance.randrange(1, limit)])}e{chance.randint(-9, 9)}"

    for _ in range(600):
        settings, x, y = (chance.randint(1, 40), chance.choice(roundings), -45, 45), number(39), number(20)
        outcomes = []
        for module in decimal, _pydecimal:
            context = module.Context(*settings, traps=[])
            quotient = context.divide(module.Decimal(x), module.Decimal(y))
            outcomes.append((str(quotient), {signal.__name__ for signal, is_set in context.flags.items() if is_set}))
        assert outcomes[0] == outcomes[1], (settings, x, y)
