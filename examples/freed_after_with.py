"""Is a file freed when `with` ends?"""

# Try: imugi -m imugi lifetimes FILE


def count_lines() -> int:
    with open(__file__, "rb") as 파일:
        count = len(파일.readlines())
    # Closed, but a name still holds it.
    print("closed:", 파일.closed)
    del 파일
    return count


print(count_lines(), "lines")
