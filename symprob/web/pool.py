"""A pool of worker processes, so that a slow request blocks no other and can be terminated."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from symprob.core import limits
from symprob.core.diagnostics import Error
from symprob.core.workers import Worker
lazy from symprob.web import jobs

POOL_SIZE = 3
GRACE_PERIOD_SECONDS = 1.0  # for a disconnected client's job; a worker restart takes as long
WARM_UP_REQUEST = b'{"text": "P(A) = 0.5; P(B | A) = 0.5; P(B | ~A) = 0.1; find P(A | B)"}'

type Job = tuple[str, bytes]
"""The name of a handler in `jobs.JOBS`, and the request body."""


class WorkerPool:
    def __init__(self) -> None:
        self._workers = [
            Worker(_initialize_worker, timeout=limits.REQUEST_SECONDS) for _ in range(POOL_SIZE)
        ]
        # The worker that was used last has the problem in its cache.
        self._idle_workers: asyncio.LifoQueue[Worker[Job, Any]] = asyncio.LifoQueue()
        self._startup_tasks: set[asyncio.Task[None]] = set()
        self._is_closed = False

    async def start_workers(self) -> None:
        """Start the workers, and return as soon as the first is ready."""
        first_worker, *other_workers = self._workers
        await self._release_worker(first_worker)
        for worker in other_workers:
            self._schedule_release(worker)

    def close(self) -> None:
        self._is_closed = True
        for worker in self._workers:
            worker.close()

    async def run_job(self, job: Job, is_disconnected: Callable[[], Awaitable[bool]]) -> Any:
        worker = await self._idle_workers.get()
        try:
            if self._is_closed or await is_disconnected():
                raise Error("the request was dropped")
            is_document = job[0] == "document"
            worker.timeout = limits.TYPESETTING_SECONDS if is_document else limits.REQUEST_SECONDS
            job_task = asyncio.create_task(asyncio.to_thread(worker.run_job, job))
            while not (await asyncio.wait([job_task], timeout=GRACE_PERIOD_SECONDS))[0]:
                if await is_disconnected():
                    worker.close()
            return job_task.result()
        finally:
            self._schedule_release(worker)

    def _schedule_release(self, worker: Worker[Job, Any]) -> None:
        task = asyncio.create_task(self._release_worker(worker))
        self._startup_tasks.add(task)  # asyncio itself keeps only a weak reference
        task.add_done_callback(self._startup_tasks.discard)

    async def _release_worker(self, worker: Worker[Job, Any]) -> None:
        """Add `worker` to the idle queue, first starting its process if it is not running."""
        if not self._is_closed:
            with suppress(Error):  # the next request tries again, and reports it
                await asyncio.to_thread(worker.start_process)
        self._idle_workers.put_nowait(worker)


def _initialize_worker() -> Callable[[Job], Any]:
    jobs.run_job(("solve", WARM_UP_REQUEST))
    return jobs.run_job
