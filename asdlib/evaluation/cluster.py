"""The runner's tasks on a Dask cluster. Workers need no shared folder."""

import pickle
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from threading import Lock
from typing import Any

from asdlib.data.cohort import Cohort
from asdlib.errors import AsdlibError, InputError

CONNECT_SECONDS = 15


class Cluster:
    """A connection to a scheduler whose workers must agree with this process on `code_digest`."""

    def __init__(self, address: str, code_digest: Callable[[], str]) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise AsdlibError(
                "--scheduler needs Dask: install asdlib's `cluster` extra."
            ) from error
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}. Give the address that "
                "`dask scheduler` printed, such as tcp://HOST:8786."
            ) from error
        self._code_digest = code_digest
        self._sent: dict[str, Any] = {}

    def compute(
        self, cohort: Cohort, task: Callable, calls: dict[str, dict]
    ) -> Iterator[tuple[str, Any]]:
        """Yield (key, result) as tasks finish. The scheduler reruns those of a lost worker."""
        from distributed import as_completed

        if cohort.fingerprint not in self._sent:
            # Submitted rather than scattered: the scheduler then holds the one copy that we
            # send, and can restore it even after every worker has been replaced.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._sent[cohort.fingerprint] = self._client.submit(
                    pickle.loads, pickle.dumps(cohort), pure=False
                )
        run = partial(_run_checked, self._code_digest, self._code_digest(), task)
        futures = {
            self._client.submit(partial(run, call), self._sent[cohort.fingerprint], key=key): key
            for key, call in calls.items()
        }
        for future, result in as_completed(futures, with_results=True, loop=self._client.loop):
            yield futures[future], result

    def close(self) -> None:
        self._client.close()


# Thread limits and the compiled kernel belong to the process, so it runs one task at a time.
_ONE_AT_A_TIME = Lock()


def _run_checked(
    code_digest: Callable[[], str], expected: str, task: Callable, call: dict, cohort: Cohort
) -> Any:
    if code_digest() != expected:
        raise AsdlibError(
            "A Dask worker runs another version of asdlib or of its numerical packages. "
            "Start the workers from the same environment as this command."
        )
    with _ONE_AT_A_TIME:
        return task(cohort, **call)
