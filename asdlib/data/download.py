"""Fetching many small files, keeping whatever arrives whole."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import requests
from tqdm import tqdm
from urllib3.exceptions import ProtocolError

from asdlib.data.ledger import some_of
from asdlib.errors import AsdlibError
from asdlib.files import write_atomically

ATTEMPTS = 3
CONNECTIONS = 8
TIMEOUT_SECONDS = (10, 60)


@dataclass(frozen=True)
class Download:
    """A file to fetch. `check` raises ValueError for content that must not be kept."""

    url: str
    path: Path
    check: Callable[[bytes], object]


def download_all(downloads: list[Download]) -> None:
    """Fetch every file, then name those that failed. A second call resumes with the rest."""
    unreachable = Event()
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        attempts = pool.map(lambda download: _fetch(download, unreachable), downloads)
        problems = list(tqdm(attempts, "Downloading", len(downloads), unit="file"))
    failed = [f"{d.path.name} ({why})" for d, why in zip(downloads, problems, strict=True) if why]
    if failed:
        raise AsdlibError(
            f"{len(failed)} of {len(downloads)} files could not be fetched from "
            f"{downloads[0].url.rpartition('/')[0]}: {some_of(failed)}. "
            "What arrived is kept; run the same command again to resume."
        )


def _fetch(download: Download, unreachable: Event) -> str | None:
    """Returns what went wrong, if anything did."""
    problem = offline = "the server cannot be reached"
    for _ in range(ATTEMPTS):
        # Without this, a machine that is offline would wait out a thousand time-outs.
        if unreachable.is_set():
            return offline
        try:
            response = requests.get(download.url, timeout=TIMEOUT_SECONDS)
            problem = f"HTTP {response.status_code}"
            if response.ok:
                download.check(response.content)
                write_atomically(download.path, response.content)
                return None
            if response.status_code < 500:
                break
        except (requests.ConnectionError, requests.Timeout) as error:
            # A server that answers and then hangs up may still serve the other files.
            cut = any(isinstance(cause, ProtocolError) for cause in error.args)
            problem = "the connection was cut" if cut else offline
        except requests.RequestException:
            problem = "the connection was cut"
        except ValueError as error:
            problem = str(error)
    if problem == offline:
        unreachable.set()
    return problem
