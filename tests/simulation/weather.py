"""Which faults are in force, and where the next crash is due."""

import random
from collections import Counter

from tests.simulation.loop import CURRENT


class Weather:
    def __init__(self, seed):
        self.random = random.Random(f"weather {seed}")
        self.spells = Counter()
        self.struck = Counter()
        """How often each fault has really touched the keeper."""
        self.fair = False
        """Whether the faults are so long over that nothing may fail."""
        self.points = 0
        """Counts the moments just before and just after each write and send."""
        self.on_change = None
        """`on_change(connection, table)` sees each statement that writes, before it runs."""
        self.trap = None
        """`trap(process, points)` may kill or freeze the process that has reached such a moment."""

    def strikes(self, fault, chance=1.0):
        if hit := self.spells.get(fault) and self.random.random() < chance:
            self.struck[fault] += 1
        return hit

    def reach(self, *points):
        """Whether the current process lives past this moment, which may go by several names."""
        process = CURRENT.get()
        if process and process.alive:
            self.points += 1
            if self.trap:
                self.trap(process, points)
        return self.is_alive()

    @staticmethod
    def is_alive():
        return (process := CURRENT.get()) is None or process.alive
