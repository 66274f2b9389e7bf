"""Shows when objects die: at once when the last reference goes, or at the next collection if they form a cycle."""

import gc


class Noisy:
    def __init__(self, name: str) -> None:
        self.name = name
        self.friend: Noisy | None = None

    def __del__(self) -> None:
        print(f"    {self.name} is freed")


print("Dropping the only reference:")
loner = Noisy("the loner")
del loner

print("Dropping two that refer to each other:")
first, second = Noisy("the first"), Noisy("the second")
first.friend, second.friend = second, first
del first, second

print("Running the cycle collector:")
gc.collect()
