"""What asdlib accepts. Anything larger is refused before the work starts."""

from functools import lru_cache
from pathlib import Path

import psutil

from asdlib.errors import InputError

MOST_SUBJECTS, MOST_REGIONS, FEWEST_REGIONS = 50_000, 1_000, 3
FEWEST_TIMEPOINTS = 20
MOST_MEGABYTES = 200
# A fit holds the cohort, its training rows, their z-scores and the scaler's double-precision
# working copies; and the teacher's first layer with the optimiser's state.
BYTES_PER_VALUE, BYTES_PER_EDGE = 32, 6_000
BYTES_PER_PAIR = 40  # of subjects: a kernel, its inverse and their working copies


def check_file(path: Path) -> None:
    """Refuse a file that is absent, empty or too large to be what it should be."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty. Export it again, or remove it.")
    if path.stat().st_size > MOST_MEGABYTES * 10**6:
        raise InputError(f"{path} is over the limit of {MOST_MEGABYTES} MB a file. Export less.")


def fits_in_memory(n_subjects: int, n_edges: int, kernels: bool = False) -> int:
    """How many fits of this size the machine can hold at once, with a ridge's `kernels` or not."""
    needed = n_edges * (n_subjects * BYTES_PER_VALUE + BYTES_PER_EDGE)
    return psutil.virtual_memory().total // (needed + kernels * BYTES_PER_PAIR * n_subjects**2)


_fits_once = lru_cache(1)(fits_in_memory)  # asked of every file


def check_size(path: Path, n_subjects: int, n_regions: int) -> None:
    """Refuse a cohort whose files are shaped like `path` if it is past a limit."""
    if not FEWEST_REGIONS <= n_regions <= MOST_REGIONS:
        raise InputError(
            f"{path} has {n_regions} region(s), and asdlib takes {FEWEST_REGIONS} to"
            f" {MOST_REGIONS}. Use another atlas or, if its columns are time points, --layout"
            " region-by-time."
        )
    if not _fits_once(n_subjects, n_regions * (n_regions - 1) // 2):
        raise InputError(
            f"{path} has {n_regions} regions, and {n_subjects} such subjects do not fit in this "
            "machine's memory. Use a coarser atlas or a larger machine."
        )
