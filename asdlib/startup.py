"""For processes that asdlib itself starts."""

import atexit
import gc


def collect_less() -> None:
    """Python's collector spends a third of a short process on freshly imported libraries."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
