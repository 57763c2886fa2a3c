"""Writers record every id while the server crashes, restarts, fails over and its clock steps."""

import random
import shutil
import time
from array import array
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event, Lock

import psycopg
from psycopg import errors
from support import rises

from harness.clock import HOUR
from harness.process import wait_until

LAYOUTS = ["default", "instagram", "sonyflake"]
DRAW = """SELECT current_setting('snowflake.machine_id'), array_agg(snowflake_id(%s))
          FROM generate_series(1, 50)"""


class Ledger:
    """All ids that writers were given."""

    def __init__(self):
        self.lock = Lock()
        self.ids = defaultdict(lambda: array("q"))  # by layout
        self.highest = {}  # by layout and machine id
        self.steps_down = 0
        self.refusals = 0

    def count(self):
        with self.lock:
            return sum(map(len, self.ids.values()))

    def draw(self, session, layout):
        """The new ids must exceed all that this server gave anyone before the request."""
        with self.lock:
            before = dict(self.highest)
        try:
            machine, ids = session.row(DRAW, layout)
        except errors.ObjectNotInPrerequisiteState:
            with self.lock:
                self.refusals += 1
            raise
        key = (layout, machine)
        with self.lock:
            self.ids[layout].extend(ids)
            self.steps_down += not rises([before.get(key, 0), *ids])
            self.highest[key] = max(self.highest.get(key, 0), ids[-1])


class Site:
    """The server that takes writes, and what can befall it."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.machine_id = 1
        self.offset = 0
        settings = {"snowflake.max_wait": "100ms", "wal_writer_delay": "10s"}
        self.server = cluster.start(settings, self.machine_id, fake_clock=True)

    def move_clock(self, seconds):
        self.offset += seconds
        self.server.clock.shift(self.offset)

    def step(self, back):
        self.move_clock(-back)

    def restart(self, back):
        self.server.stop()
        self.move_clock(-back)
        self.server.start()

    def kill(self, back):
        self.server.kill()
        self.move_clock(-back)
        self.server.start()

    def switchover(self, back):
        """A clean shutdown sends all WAL, so the standby keeps the machine id."""
        standby = self.cluster.standby(self.server)
        wait_until(
            lambda: self.server.rows("SELECT 1 FROM pg_stat_replication WHERE state = 'streaming'")
        )
        self.server.stop()
        self.take_over(standby, back)

    def failover(self, back):
        """A crash may lose WAL, so the standby takes another machine id."""
        standby = self.cluster.standby(self.server)
        self.machine_id += 1
        standby.set("snowflake.machine_id", self.machine_id)
        self.server.kill()
        self.take_over(standby, back)

    def take_over(self, standby, back):
        shutil.rmtree(self.server.data)
        self.offset -= back
        standby.clock.shift(self.offset)
        standby.promote()
        self.server = standby


def write(site, ledger, finished, seed):
    dice = random.Random(seed)
    while not finished.wait(0.005):
        # Refusals and lost connections are both operational errors.
        with suppress(psycopg.OperationalError), site.server.connect() as session:
            while not finished.wait(0.002):
                with session.transaction(force_rollback=dice.random() < 0.5):
                    for _ in range(dice.randint(1, 5)):
                        ledger.draw(session, dice.choice(LAYOUTS))


def test_no_id_repeats_or_steps_down(cluster, pytestconfig):
    seed, rounds = pytestconfig.getoption("fault_seed"), pytestconfig.getoption("fault_rounds")
    dice, site, ledger, finished = random.Random(seed), Site(cluster), Ledger(), Event()
    faults = [site.step, site.restart, site.kill, site.switchover, site.failover] * rounds
    faults = dice.sample(faults[:rounds], rounds)

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, site, ledger, finished, seed * 10 + n) for n in range(3)]
        try:
            for fault in faults:
                site.server.set("snowflake.max_lead", dice.choice([0, 0, 500, -1]))
                back = dice.choice([0, 0.05, 1, 3, HOUR])
                fault(back)
                time.sleep(dice.uniform(0.05, 0.3))
                # Past the mark again, from where ids must flow.
                site.move_clock(back + 1.5)
                goal = ledger.count() + 2000
                wait_until(lambda: ledger.count() > goal)
        finally:
            finished.set()
        for writer in writers:
            writer.result()

    repeats = sum(len(ids) - len(set(ids)) for ids in ledger.ids.values())
    print(
        f"\nseed {seed}: {dict(Counter(fault.__name__ for fault in faults))},",
        f"{ledger.count():,} ids, {ledger.refusals:,} refusals,",
        f"{repeats} repeats, {ledger.steps_down} steps down",
    )
    assert (repeats, ledger.steps_down) == (0, 0)
