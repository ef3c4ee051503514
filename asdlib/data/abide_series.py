"""One ABIDE time-series file, checked against what the release is known to contain.

Worker processes import this module, so it needs NumPy alone and they start quickly.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from asdlib.data.connectivity import constant_regions, pearson_edges
from asdlib.errors import InputError

Parsed = TypeVar("Parsed")
# Time points per scan at each site. Nothing else reveals a file that was cut at the end of a line.
SCAN_LENGTHS = {
    "Caltech": {146},
    "CMU": {202, 236, 316},
    "KKI": {124, 152},
    "Leuven": {246},
    "MaxMun": {116, 196},
    "NYU": {176},
    "OHSU": {78},
    "Olin": {206},
    "Pitt": {196},
    "SBL": {196},
    "SDSU": {176},
    "Stanford": {176, 177, 234, 236},
    "Trinity": {146},
    "UCLA": {116},
    "UM": {296},
    "USM": {232, 236},
    "Yale": {196},
}


def parse_series(content: bytes, codes: list[int], site: str) -> np.ndarray:
    """The (time, region) array in a `.1D` file. A ValueError says what is wrong with it."""
    header, *lines = content.rstrip().splitlines() or [b""]
    if header.split() != [b"#%d" % code for code in codes]:
        raise ValueError(f"its header is not the atlas's {len(codes)} region codes")
    if not content.endswith(b"\n"):
        raise ValueError("it is truncated in the middle of a line")
    if len(lines) not in SCAN_LENGTHS.get(site, ()):
        expected = " or ".join(map(str, sorted(SCAN_LENGTHS.get(site, ())))) or "no known length"
        raise ValueError(
            f"it is truncated or edited: {len(lines)} time points, where {site} has {expected}"
        )
    series = np.loadtxt(lines, comments=None)
    if series.shape != (len(lines), len(codes)) or not np.isfinite(series).all():
        raise ValueError(f"not every row is {len(codes)} finite numbers")
    return series


def read_checked(path: Path, parse: Callable[[bytes], Parsed]) -> Parsed:
    """Parse a fetched file, naming it if that fails."""
    try:
        return parse(path.read_bytes())
    except ValueError as error:
        raise InputError(
            f"{path} cannot be used: {error}. Delete it and run `asdlib fetch` again."
        ) from error


def summarise_series(
    path: Path, parse: Callable[[bytes], np.ndarray], n_regions: int
) -> tuple[np.ndarray, int, np.ndarray]:
    """A file's edges, length and constant regions, among its first `n_regions`."""
    series = read_checked(path, parse)[:, :n_regions]
    return pearson_edges(series), len(series), constant_regions(series)
