"""Runs calls in this process, or in worker processes on this machine.

The workers are loky processes. They open no port, and never run the caller's script again, so they
work from notebooks and from scripts with no main guard.
"""

import ctypes
import gc
import os
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Any

from closedform.errors import SamplerError

POLL_SECONDS = 1
PR_SET_PDEATHSIG = 1  # from <linux/prctl.h>
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"), "1")


def run_here(tasks: Sequence[Callable[[], Any]]) -> Iterator[tuple[int, Any]]:
    """Yield each task's index, with its value or the exception that it raised."""
    for index, task in enumerate(tasks):
        try:
            outcome = task()
        except Exception as error:
            outcome = error
        yield index, outcome


def _start_worker(parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.set_threshold(200_000, 20, 100)  # importing and compiling make little garbage
    threading.Thread(target=_exit_after, args=[parent_id], daemon=True).start()
    if sys.platform == "linux":
        # That thread cannot run while compiled code holds the GIL, but the kernel can still act.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _exit_after(parent_id: int) -> None:
    """End this process once its parent has gone, since a killed parent cannot do that itself."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(POLL_SECONDS)
    os._exit(1)


class _Lane(AbstractContextManager["_Lane"]):
    """One worker process with a pool of its own, so that its death loses one task."""

    def __init__(self) -> None:
        self.pool: Any = None
        self.compiled: set[str] = set()

    def submit(self, task: Callable[[], Any], compiles: str) -> Future[Any]:
        import loky

        self.pool = self.pool or loky.ProcessPoolExecutor(
            1, initializer=_start_worker, initargs=(os.getpid(),), env=ONE_THREAD
        )
        self.compiled.add(compiles)
        return self.pool.submit(task)  # type: ignore[no-any-return]

    def __exit__(self, *_: object) -> None:
        if self.pool:
            self.pool.shutdown(kill_workers=True)
        self.pool, self.compiled = None, set()


def run_on_processes(
    tasks: Sequence[Callable[[], Any]], compiles: Sequence[str], processes: int | None
) -> Iterator[tuple[int, Any]]:
    """Yield each task's index as it finishes, with its value or the exception that it raised.

    Parameters
    ----------
    tasks
        Functions of no arguments. One that ends its process gives a `SamplerError`.
    compiles
        What each task compiles. Tasks that agree go to the same process where they can.
    processes
        The most to start. None takes one for each core.
    """
    import loky

    count = min(processes or loky.cpu_count(), len(tasks))
    waiting = dict(enumerate(compiles))
    running: dict[Future[Any], tuple[int, _Lane]] = {}
    with ExitStack() as stack:
        lanes = [stack.enter_context(_Lane()) for _ in range(count)]

        def feed(lane: _Lane) -> None:
            if not waiting:
                return
            left = Counter(waiting.values())
            taken = set().union(*(other.compiled for other in lanes))
            kind = max(left, key=lambda k: (k in lane.compiled, k not in taken, left[k]))
            index = next(index for index in waiting if waiting[index] == kind)
            running[lane.submit(tasks[index], waiting.pop(index))] = index, lane

        for lane in lanes:
            feed(lane)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                index, lane = running.pop(future)
                outcome = future.exception() or future.result()
                if isinstance(outcome, BrokenExecutor):
                    outcome = SamplerError(
                        f"its worker process was lost. {outcome.__cause__ or outcome}"
                    )
                    lane.__exit__()
                feed(lane)
                yield index, outcome
