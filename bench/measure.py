"""Timing in interleaved rounds, and the figures that come of it."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from harness.server import Session

Trial = Callable[[], float]


@dataclass(frozen=True)
class Comparison:
    """Our cost beside another's from the same rounds. A ratio below 1 is in our favour."""

    name: str
    ours: float
    rival_name: str
    rival: float
    unit: str

    @property
    def ratio(self) -> float:
        return self.ours / self.rival


def medians(trials: Mapping[str, Trial], rounds: int) -> dict[str, float]:
    """Takes turns, and scales each round to the usual one, so that a slow spell of the machine
    cancels out. A first round warms up."""
    results: dict[str, list[float]] = {name: [] for name in trials}
    names = list(trials)
    for number in range(rounds + 1):
        for name in names if number % 2 else reversed(names):
            results[name].append(trials[name]())
    paces = [statistics.geometric_mean(costs) for costs in zip(*results.values())][1:]
    usual = statistics.median(paces)
    return {
        name: usual * statistics.median(cost / pace for cost, pace in zip(costs[1:], paces))
        for name, costs in results.items()
    }


def nanoseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter_ns()
    action()
    return time.perf_counter_ns() - start


def query_trial(session: Session, query: str, rows: int) -> Trial:
    """Gives the whole query's time in nanoseconds a row."""
    return lambda: nanoseconds(lambda: session.execute(query)) / rows


def calls(expression: str, rows: int) -> str:
    return f"SELECT count({expression}) FROM (SELECT generate_series(1, {rows})) g"
