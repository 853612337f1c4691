"""Ends child processes with all that they started, even if this process is killed first."""

import os
import signal
import subprocess
from contextlib import AbstractContextManager, suppress

# Its input is a pipe from us, which the kernel closes however we end. It then kills its own group.
# A second Python would take longer to start than a whole fit of a calibration.
KEEPER = ("/bin/sh", "-c", "read line; kill -s KILL 0")


class ProcessGroup(AbstractContextManager["ProcessGroup"]):
    """A POSIX process group for children to join. None of its members outlives this process."""

    def __init__(self) -> None:
        self._keeper = subprocess.Popen(KEEPER, stdin=subprocess.PIPE, process_group=0)
        self.id = self._keeper.pid

    def __exit__(self, *_: object) -> None:
        """Kill the members, and any of their descendants that have left the group."""
        import psutil

        descendants = []
        with self._keeper:
            for child in psutil.Process().children():
                with suppress(ProcessLookupError, psutil.NoSuchProcess):
                    if child.pid != self.id and os.getpgid(child.pid) == self.id:
                        descendants += child.children(recursive=True)
            _kill_group_led_by(self.id)
            for descendant in descendants:
                with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                    if descendant.is_running():  # Otherwise its id could be another's by now.
                        _kill_group_led_by(descendant.pid)
                        descendant.kill()


def _kill_group_led_by(process_id: int) -> None:
    # macOS denies permission if only zombies are left.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process_id, signal.SIGKILL)
