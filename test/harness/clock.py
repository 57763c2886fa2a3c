"""A server's own clock, through libfaketime. The machine's clock is never touched."""

import time
from datetime import datetime, timezone
from pathlib import Path

from .preload import system_library

HOUR = 3600
TEN_YEARS = 3652 * 24 * HOUR


class FakeClock:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.shift(0)

    def shift(self, seconds: float) -> None:
        """Runs the clock this far from the real one."""
        self._write(f"{seconds:+.3f}")

    def freeze(self) -> float:
        """Stops the clock at the real time, which it returns."""
        now = time.time()
        self.freeze_at(now)
        return now

    def freeze_at(self, unix_seconds: float) -> None:
        self._write(f"{datetime.fromtimestamp(unix_seconds, timezone.utc):%Y-%m-%d %H:%M:%S.%f}")

    def environment(self) -> dict[str, str]:
        return {
            "LD_PRELOAD": system_library("faketime/libfaketime.so.1"),
            "FAKETIME_TIMESTAMP_FILE": str(self.file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_DISABLE_SHM": "1",
            "NO_FAKE_STAT": "1",
            "TZ": "UTC",
        }

    def _write(self, setting: str) -> None:
        # Replaced in one step, or a server could read an empty file.
        draft = self.file.with_suffix(".new")
        draft.write_text(setting + "\n")
        draft.chmod(0o644)
        draft.replace(self.file)
