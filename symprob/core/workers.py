"""A subprocess with time and memory limits, for running a function on untrusted input."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Self

import psutil

from symprob.core import files, limits
from symprob.core.diagnostics import Error, LimitError

POLL_INTERVAL_SECONDS = 0.05  # between checks of a busy worker's deadline and memory


class Worker[Job, Result]:
    """A process that runs one job at a time, and is replaced when a job exceeds a limit.

    `create_handler(*arguments)` runs once in each new process, outside `timeout`, and returns the
    job handler. It, `arguments`, the jobs and the results must be picklable. `timeout` is in
    seconds and `memory_limit` in bytes.
    """

    def __init__(
        self,
        create_handler: Callable[..., Callable[[Job], Result]],
        *arguments: Any,
        timeout: float,
        memory_limit: int = limits.WORKER_BYTES,
    ) -> None:
        self._process_arguments = (create_handler, arguments, files.legacy_encoding.get())
        self.timeout, self.memory_limit = timeout, memory_limit
        self._process_and_pipe: tuple[BaseProcess, Any] | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start_process(self) -> None:
        """Start the process if necessary, so that the next job has no startup latency."""
        with self._lock:
            self._ensure_process()

    def run_job(self, job: Job) -> Result:
        """Return the result of `job`. Raise its `Error`, or `LimitError` if it was killed."""
        with self._lock:
            process, pipe = self._ensure_process()
            with suppress(OSError):  # `_receive_reply` detects a process that has just exited
                pipe.send(job)
            result: Result = self._receive_reply(process, pipe, self.timeout)
            return result

    def close(self) -> None:
        process_and_pipe, self._process_and_pipe = self._process_and_pipe, None
        if process_and_pipe:
            process_and_pipe[0].kill()
            process_and_pipe[0].join()

    def _ensure_process(self) -> tuple[BaseProcess, Any]:
        # Read it once, since another thread may call `close` at any time.
        process_and_pipe = self._process_and_pipe
        if process_and_pipe is None or not process_and_pipe[0].is_alive():
            # `fork` is unsafe with threads, and unavailable on Windows.
            context = multiprocessing.get_context("spawn")
            parent_pipe, child_pipe = context.Pipe()
            process = context.Process(
                target=_serve_jobs, args=(child_pipe, *self._process_arguments), daemon=True
            )
            with _block_sigint():
                process.start()
            child_pipe.close()
            self._process_and_pipe = process_and_pipe = (process, parent_pipe)
            self._receive_reply(process, parent_pipe, limits.INFERENCE_SECONDS)
        return process_and_pipe

    def _receive_reply(self, process: BaseProcess, pipe: Any, timeout: float) -> Any:
        deadline = time.monotonic() + timeout
        try:
            while not pipe.poll(POLL_INTERVAL_SECONDS):
                if time.monotonic() > deadline:
                    raise LimitError(f"this took longer than the limit of {timeout:g} seconds")
                if psutil.Process(process.pid).memory_info().rss > self.memory_limit:
                    megabytes = self.memory_limit // 10**6
                    raise LimitError(f"this needs more than {megabytes} MB of memory")
            reply = pipe.recv()
        except EOFError, OSError, psutil.Error:
            self.close()
            raise LimitError("the work on this stopped unexpectedly") from None
        except BaseException:
            self.close()
            raise
        if isinstance(reply, Error):
            raise reply
        return reply


@contextmanager
def _block_sigint() -> Iterator[None]:
    """Block SIGINT within the block, so that a new child process inherits the mask.

    Otherwise a Ctrl-C during the child's startup would print its traceback.
    """
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it later would unblock SIGINT
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _serve_jobs(
    pipe: Connection,
    create_handler: Callable[..., Any],
    arguments: tuple[Any, ...],
    encoding: str | None,
) -> None:
    files.legacy_encoding.set(encoding)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C and kills the worker
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    handler = _call_capturing_errors(create_handler, *arguments)
    gc.freeze()  # otherwise each full collection traverses all imported objects
    gc.set_threshold(20_000)
    pipe.send(handler if isinstance(handler, Error) else None)
    while not isinstance(handler, Error):
        try:
            job = pipe.recv()
        except EOFError:
            return
        pipe.send(_call_capturing_errors(handler, job))


def _call_capturing_errors(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Error as error:
        return error
    except Exception as exception:
        return Error(f"symprob failed on this: {exception!r}", "Please report it, with the input.")


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent, f"process {os.getpid()} has no parent process"
    parent.join()
    os._exit(1)
