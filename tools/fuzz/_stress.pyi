from collections.abc import Callable

def starve(
    function: Callable[[], object], /, chain: int = 0, failures: int = 1
) -> tuple[int, tuple[int, ...], BaseException | None] | None: ...
