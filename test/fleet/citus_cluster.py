"""A Citus cluster whose nodes each have a host name and a clock, and talk through unix sockets."""

import time
from functools import cache

import pytest

from harness.preload import host_named
from harness.server import throwaway_cluster

SETTINGS = {
    "shared_preload_libraries": "citus",
    "citus.enable_statistics_collection": "off",
    "citus.node_conninfo": "sslmode=disable",
    "citus.shard_count": 6,
    "wal_level": "logical",
}


@cache
def is_available():
    with throwaway_cluster() as cluster:
        query = "SELECT count(*) = 1 FROM pg_available_extensions WHERE name = 'citus'"
        return cluster.start().value(query)


class Citus:
    """A coordinator and two workers, with `configuration` at the end of each postgresql.conf."""

    def __init__(self, cluster, configuration=""):
        if not is_available():
            pytest.skip("this PostgreSQL doesn't have the extension citus")
        self.cluster = cluster
        self.configuration = configuration
        self.workers = []
        self.coordinator = self._start("coordinator")
        self.coordinator.rows("SELECT citus_set_coordinator_host(%s)", str(self.coordinator.host))
        self.add_worker()
        self.add_worker()

    @property
    def nodes(self):
        return [self.coordinator, *self.workers]

    def add_worker(self, host=None):
        worker = self._start(host or f"worker-{len(self.workers) + 1}")
        self.coordinator.rows("SELECT citus_add_node(%s, %s)", str(worker.host), worker.port)
        self.workers.append(worker)
        return worker

    def freeze_clocks(self):
        """From now on, nodes that share a machine id are sure to make the same ids."""
        now = time.time()
        for node in self.nodes:
            node.clock.freeze_at(now)

    def _start(self, host):
        node = self.cluster.initdb(SETTINGS, fake_clock=True)
        # A node also connects to itself, and "localhost" would lead to the system's server.
        node.configure({"citus.local_hostname": node.host})
        with open(node.data / "postgresql.conf", "a") as file:
            file.write(self.configuration)
        node.preloads.append(host_named(host))
        node.start()
        node.execute("CREATE EXTENSION citus")
        return node
