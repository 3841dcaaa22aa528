import os
from multiprocessing.connection import Connection

import pytest

from symprob.core.diagnostics import Error, InputError, LimitError
from symprob.core.workers import Worker

# A worker imports its functions by name, so the tests use those of the standard library.
HANDLER_ARGUMENTS = (eval, "lambda job: eval(job)")


def test_run_job_restarts_worker_after_timeout_memory_limit_or_exit():
    with Worker(*HANDLER_ARGUMENTS, timeout=1, memory_limit=200_000_000) as worker:
        worker_pid = worker.run_job("__import__('os').getpid()")
        assert worker_pid != os.getpid()
        assert worker.run_job("__import__('os').getpid()") == worker_pid
        with pytest.raises(LimitError, match="longer"):
            worker.run_job("__import__('time').sleep(600)")
        worker.timeout = 60
        with pytest.raises(LimitError, match="memory"):
            worker.run_job("[b'x' * 300_000_000, __import__('time').sleep(60)]")
        with pytest.raises(LimitError, match="unexpectedly"):
            worker.run_job("__import__('os')._exit(1)")
        assert worker.run_job("6 * 7") == 42


def test_run_job_raises_job_error_and_keeps_worker_usable():
    with Worker(*HANDLER_ARGUMENTS, timeout=60) as worker:
        with pytest.raises(Error, match="ZeroDivisionError"):
            worker.run_job("1 / 0")
        with pytest.raises(InputError):
            worker.run_job("__import__('symprob').parse('P(')")
        assert worker.run_job("1") == 1


def test_run_job_raises_if_worker_is_closed_during_startup(monkeypatch):
    receive = Connection.recv

    def receive_then_close(pipe):
        reply = receive(pipe)
        worker.close()
        return reply

    monkeypatch.setattr(Connection, "recv", receive_then_close)
    with (
        Worker(*HANDLER_ARGUMENTS, timeout=60) as worker,
        pytest.raises(LimitError, match="unexpectedly"),
    ):
        worker.run_job("1")
