"""Time in which the harness itself was running, so that suspending it fails no deadline."""

import threading
import time

TICK = 0.05
LONGEST_TICK = 0.5


class Overdue(Exception):
    pass


class Clock:
    def __init__(self):
        self.now = 0.0
        self.lost = 0.0  # The seconds that were not counted.
        threading.Thread(target=self.count, daemon=True).start()

    def count(self):
        last = time.monotonic()
        while True:
            time.sleep(TICK)
            passed = time.monotonic() - last
            last += passed
            self.lost += max(passed - LONGEST_TICK, 0)
            self.now += min(passed, LONGEST_TICK)

    def waiting(self, obstacle, seconds=180):
        """Yields times to sleep until `obstacle()` has no more reason to give."""
        deadline = self.now + seconds
        while reason := obstacle():
            if self.now > deadline:
                raise Overdue(f"after {seconds} s, {reason}")
            yield 0.25
