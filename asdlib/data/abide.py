"""ABIDE I, as preprocessed by C-PAC, in nilearn's cache layout."""

import hashlib
import os
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile

import joblib
import numpy as np
import pandas as pd

from asdlib import __version__
from asdlib.data.abide_series import parse_series, read_checked, summarise_series
from asdlib.data.abide_subjects import PHENOTYPE_FILE, parse_phenotypes, select_subjects
from asdlib.data.atlas import aal_regions, named_regions
from asdlib.data.cohort import Cohort
from asdlib.data.ledger import Ledger, describe_lengths
from asdlib.errors import InputError
from asdlib.files import write_atomically
from asdlib.names import ATLASES, DATA_VARIABLE

DEFAULT_URL = "https://s3.amazonaws.com/fcp-indi/data/Projects/ABIDE_Initiative"
URL_VARIABLE = "ASDLIB_ABIDE_URL"
PIPELINE = "cpac/filt_noglobal"
REGION_CODES = {"aal": aal_regions(116)["code"].tolist(), "cc200": list(range(1, 201))}
FILES_PER_PROCESS = 200  # about what starting one costs


def load_abide(
    data_dir: str | Path | None = None, atlas: str = "aal", subjects: str = "screened"
) -> Cohort:
    """Load ABIDE I as Pearson edges, downloading only what is missing.

    Parameters
    ----------
    data_dir : path, optional
        A nilearn data folder. Defaults to `ASDLIB_DATA`, then to nilearn's own.
    atlas : "aal" or "cc200"
        With "aal", the paper's 90 regions.
    subjects : "screened", "all", "qc" or "low-motion"

    Raises
    ------
    InputError
        If a file is malformed or truncated.
    """
    if atlas not in ATLASES:
        raise InputError(f"Unknown atlas {atlas!r}. Choose from: {', '.join(ATLASES)}.")
    root = _abide_folder(data_dir)
    people, ledger = select_subjects(load_phenotypes(data_dir), subjects)
    paths = [_series_path(root, name, atlas) for name in people["id"]]
    parsers = [
        partial(parse_series, codes=REGION_CODES[atlas], site=site) for site in people["site"]
    ]
    _fetch_missing(f"Outputs/{PIPELINE}/rois_{atlas}/", paths, parsers)

    regions = aal_regions() if atlas == "aal" else named_regions(REGION_CODES[atlas])
    cache = root / "asdlib" / f"{atlas}-{subjects}.npz"
    loaded = _read_edges(paths, parsers, len(regions), cache)
    _note_series(ledger, people["id"], regions, loaded)
    return Cohort(
        X=loaded["X"],
        y=people["autistic"].to_numpy(np.int64),
        sites=people["site"].to_numpy(str),
        ids=people["id"].to_numpy(str),
        regions=regions,
        ledger=ledger,
        source=f"ABIDE I, {atlas.upper()} atlas, {subjects} subjects",
        phenotypes=people[["age", "sex", "motion"]],
    )


def load_phenotypes(data_dir: str | Path | None = None) -> pd.DataFrame:
    """Every row of the phenotype file, downloading it if it is missing."""
    path = _abide_folder(data_dir) / PHENOTYPE_FILE
    _fetch_missing("", [path], [parse_phenotypes])
    return read_checked(path, parse_phenotypes)


def load_series(
    data_dir: str | Path | None, subject: str, site: str, atlas: str = "aal"
) -> np.ndarray:
    """One fetched subject's (time, region) array, with every region in the file."""
    path = _series_path(_abide_folder(data_dir), subject, atlas)
    return read_checked(path, partial(parse_series, codes=REGION_CODES[atlas], site=site))


def _series_path(root: Path, subject: str, atlas: str) -> Path:
    return root / PIPELINE / f"{subject}_rois_{atlas}.1D"


def _abide_folder(data_dir: str | Path | None) -> Path:
    if chosen := data_dir or os.environ.get(DATA_VARIABLE):
        return Path(chosen).expanduser() / "ABIDE_pcp"
    from nilearn.datasets import get_data_dirs

    folders = [Path(folder) / "ABIDE_pcp" for folder in get_data_dirs()]
    return next((folder for folder in folders if folder.exists()), folders[0])


def _fetch_missing(remote: str, paths: list[Path], checks: list) -> None:
    missing = [
        (path, check) for path, check in zip(paths, checks, strict=True) if not path.exists()
    ]
    if missing:
        from asdlib.data.download import Download, download_all

        base = os.environ.get(URL_VARIABLE, DEFAULT_URL).rstrip("/")
        download_all([Download(f"{base}/{remote}{p.name}", p, check) for p, check in missing])


def _read_edges(
    paths: list[Path], parsers: list, n_regions: int, cache: Path
) -> dict[str, np.ndarray]:
    """Edges, lengths and constant regions, from the cache unless a file has changed."""
    states = [
        (path.name, (s := path.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for path in paths
    ]
    stamp = hashlib.sha256(repr((__version__, states)).encode()).hexdigest()
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(cache) as stored:
        if stored["stamp"] == stamp:
            return dict(stored)

    jobs = min(joblib.cpu_count(), 1 + len(paths) // FILES_PER_PROCESS)
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        summaries = joblib.Parallel(jobs, batch_size=16, max_nbytes=None)(
            joblib.delayed(summarise_series)(path, parse, n_regions)
            for path, parse in zip(paths, parsers, strict=True)
        )
    edges, lengths, constant = map(np.array, zip(*summaries, strict=True))
    buffer = BytesIO()
    np.savez(buffer, stamp=stamp, X=edges, lengths=lengths, constant=constant)
    with suppress(OSError):  # a read-only data folder only costs time
        write_atomically(cache, buffer.getvalue())
    return {"X": edges, "lengths": lengths, "constant": constant}


def _note_series(
    ledger: Ledger, ids: pd.Series, regions: pd.DataFrame, loaded: dict[str, np.ndarray]
) -> None:
    ledger.facts.append(describe_lengths(loaded["lengths"].tolist(), len(regions)))
    names = regions["name"].to_numpy()
    for name, constant in zip(ids, loaded["constant"], strict=True):
        ledger.note_constant(name, list(names[constant]))
