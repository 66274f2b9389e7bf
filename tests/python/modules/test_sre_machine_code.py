"""Patterns compiled to machine code must find what the matcher finds. Run as a program, this prints what they find."""

import random
import re
import signal
import sys

ATOMS = [
    *"aabbc _1é한",
    r"\n",
    "\U0001f600",
    ".",
    r"\w",
    r"\W",
    r"\d",
    r"\s",
    r"\S",
    "[ab]",
    "[^a]",
    "[^ \n]",
    "[a-c1]",
]
ATOMS += ["[é-한]", "ab", "abca", "abcab", "한a"]
ANCHORS = ["^", "$", r"\A", r"\Z", r"\b", r"\B"]
COUNTS = ["*", "+", "?", "{2}", "{1,3}", "{,2}", "{2,}", "{5,20}", "{17,}"]
ALPHABETS = ["ab", "aaabc", "abc _1\n", "aAb é\n", "ab 한\n", "ab한\U0001f600 ", "a" * 30 + "b \né"]


def random_item(rng, depth):
    roll = rng.random()
    if roll < 0.1:
        return rng.choice(ANCHORS)
    if roll < 0.15:
        return f"(?<{rng.choice('=!')}{rng.choice(ATOMS)}{rng.choice(['', '(.)', ANCHORS[4]])})"
    if roll < 0.18:
        return rng.choice([r"(?:\1)", "(?(1)a|b)", "(?(2)b)"])
    if depth == 0 or roll < 0.65:
        item, counts = f"(?:{rng.choice(ATOMS)})", COUNTS
    else:
        body = "|".join(random_sequence(rng, depth - 1) for _ in range(rng.choice([1, 1, 2, 3, 6])))
        item = f"({rng.choice(['', '', '', '?:', '?:', '?>', '?=', '?!'])}{body})"
        # Repeats of repeats can take exponential time.
        counts = ["?", "{2}"] if re.search(r"\)[*+?{]|\|", body) else COUNTS[:7]
    return item + rng.choice(counts) + rng.choice(["", "", "?", "+"]) if rng.random() < 0.45 else item


def random_sequence(rng, depth):
    return "".join(random_item(rng, depth) for _ in range(rng.randint(0, 3)))


def describe(match):
    return match and (match.regs, match.lastindex)


def print_findings(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        source = rng.choice(["", "", "(?m)", "(?s)", "(?i)", "(?a)"]) + random_sequence(rng, 2) + random_item(rng, 1)
        try:
            pattern = re.compile(source)
        except re.error:
            continue
        for alphabet in ALPHABETS:
            subject = "".join(rng.choices(alphabet, k=rng.choice([0, 3, 8, 20, 40])))
            bounds = rng.choice([(), (), (1,), (2, 18)])
            found = [describe(pattern.match(subject, *bounds)), describe(pattern.fullmatch(subject, *bounds))]
            print(ascii((source, subject, bounds)), found + list(map(describe, pattern.finditer(subject, *bounds))))


def test_random_patterns_match_the_same_with_and_without_machine_code():
    from support import run_python

    compiled, interpreted = (run_python("-X", f"jit={mode}", __file__, "1", "400") for mode in ("eager", "off"))
    assert (compiled.returncode, interpreted.returncode) == (0, 0)
    assert len(compiled.stdout.splitlines()) > 2000
    for ours, expected in zip(compiled.stdout.splitlines(), interpreted.stdout.splitlines(), strict=True):
        assert ours == expected


def test_a_hot_pattern_matches_past_the_depth_of_its_stacks():
    pattern = re.compile(r"(?:(a)|(b)|ab)*c")
    for length in [1] * 5000 + [8191, 8192, 8193, 16383, 16384, 16385, 100_000]:
        match = pattern.search("x" + "ab" * length + "c")
        assert match.regs == ((1, 2 * length + 2), (2 * length - 1, 2 * length), (2 * length, 2 * length + 1))


def test_a_signal_interrupts_a_hot_pattern():
    from support import raises

    pattern = re.compile(r"(?:a|aa)+$")
    for _ in range(5000):
        assert pattern.match("aaaab") is None
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            pattern.match("a" * 200 + "b")
    finally:
        signal.signal(signal.SIGALRM, previous)


if __name__ == "__main__":
    print_findings(int(sys.argv[1]), int(sys.argv[2]))
