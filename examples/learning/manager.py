"""`with` asks the type for its two methods, and calls the second however the block ends."""


class Manager:
    def __enter__(self) -> None:
        print("enter")

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        print(f"exit with {error!r}")
        return True  # The exception goes no further.


manager = Manager()
vars(manager)["__enter__"] = lambda: print("never called")
with manager:
    print(1 / 0)
