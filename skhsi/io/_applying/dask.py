"""Work on a Dask cluster that outlives the death of a worker."""

import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import joblib

from skhsi.io._applying.blocks import Block, BlockJob
from skhsi.scene import Window
from skhsi.utils.extras import import_extra


@contextmanager
def dask_backend(client: Any) -> Iterator[None]:
    """Run scikit-learn's parallel work, such as a search, on a Dask cluster.

    This is ``joblib.parallel_config(backend="dask")``, made safe against the death
    of a worker. On its own, joblib places each fold's indices on a single worker,
    and a search fails if that one dies. Here the scheduler keeps a copy.

    Parameters
    ----------
    client : dask.distributed.Client
        All of its workers are used, unless an estimator sets ``n_jobs``.
    """
    import_extra("distributed", "dask")
    with joblib.parallel_config("dask", n_jobs=-1, client=_SharingClient(client)):
        yield


class _SharingClient:
    """A client that shares data where joblib asks it to scatter."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    async def scatter(self, data: object, **options: Any) -> Any:
        return _share(self._client, data)


def run_on_dask(job: BlockJob, client: Any) -> Generator[tuple[Window, Block]]:
    """Yield each window with its result, as a cluster's workers finish them."""
    finished = import_extra("distributed", "dask").as_completed(loop=client.loop)
    shared = _share(client, job)
    windows = job.windows()
    running: dict[Any, Window] = {}
    try:
        while True:
            # Few results wait at a time, however slowly they are written.
            room = 2 * max(1, sum(client.nthreads().values())) - len(running)
            for window in islice(windows, max(room, 0)):
                future = client.submit(BlockJob.run, shared, window, pure=False)
                running[future] = window
                finished.add(future)
            if not running:
                return
            future = next(finished)
            yield running.pop(future), future.result()
    finally:
        client.cancel([shared, *running])


def _share(client: Any, data: object) -> Any:
    """Send data once, as a task's result, which unlike scattered data is remade."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_identity, data, pure=False)


def _identity(data: object) -> object:
    return data
