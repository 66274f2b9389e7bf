"""Finding leaks, on a build that counts its references."""

import gc
import os
import sys

MOST_REPEATS = 40


def measure_heap():
    # typing's caches hold the classes that tests make.
    for empty_cache in getattr(sys.modules.get("typing"), "_cleanups", ()):
        empty_cache()
    gc.collect()
    # Extensions count references by themselves, so where there are any, only blocks can be counted.
    return 0 if "building" in sys.modules else sys.gettotalrefcount(), sys.getallocatedblocks()


def measure_gain(action):
    """Runs the action in a fresh folder, and describes what it added to the heap; None if nothing."""
    sys._getframe()  # A traceback would otherwise make this frame's object, between the two measurements.
    folder = os.getcwd()
    fresh = f"{folder}-again"  # Always the same name, since pathlib interns it for good.
    os.mkdir(fresh)
    os.chdir(fresh)
    try:
        references, blocks = measure_heap()
        action()
        later_references, later_blocks = measure_heap()
        if later_references != references or later_blocks > blocks:
            later_references, later_blocks = measure_heap()  # Finalisers may have left garbage of their own.
    finally:
        os.chdir(folder)
        os.rename(fresh, f"{fresh}-{os.urandom(8).hex()}")
    if later_references != references or later_blocks > blocks:
        return f"{later_references - references} references, {later_blocks - blocks} blocks"


def check_for_leaks(action):
    """Caches fill and code is compiled in the first runs, but a leak goes on: a run that gains nothing clears it."""
    for _ in range(MOST_REPEATS):
        if not (gain := measure_gain(action)):
            return
    raise AssertionError(f"each run gains {gain}")
