a = 10


def report() -> None:
    print(a)
    a = 30


report()
