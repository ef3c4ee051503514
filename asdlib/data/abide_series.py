"""One ABIDE time-series file, checked against what the release is known to contain."""

import numpy as np

from asdlib.data.atlas import aal_regions

REGION_CODES = {"aal": aal_regions(116)["code"].tolist(), "cc200": list(range(1, 201))}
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


def parse_series(content: bytes, atlas: str, site: str) -> np.ndarray:
    """The (time, region) array in a `.1D` file. A ValueError says what is wrong with it."""
    header, *lines = content.rstrip().splitlines() or [b""]
    codes = REGION_CODES[atlas]
    if header.split() != [b"#%d" % code for code in codes]:
        raise ValueError(f"its header is not the {len(codes)} {atlas.upper()} region codes")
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
