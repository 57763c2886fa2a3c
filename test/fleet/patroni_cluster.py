"""Patroni with one or two members and an etcd of its own, on free loopback ports."""

import json
import os
import secrets
import shlex
import signal
import socket
import subprocess
from base64 import b64encode
from contextlib import closing, suppress
from http.client import HTTPConnection

import psycopg

from harness.preload import combined, host_named
from harness.process import as_server_user, run, wait_until
from harness.server import Server

LOOPBACK = "127.0.0.1"
SCOPE = "shop"
# Nothing else of the caller's: ETCD_* and PATRONI_* variables could lead to a real cluster.
ENVIRONMENT = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}


def free_ports(count):
    sockets = [socket.create_server((LOOPBACK, 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def spawn(command, log):
    """In a process group of its own, so that its helpers can be ended with it."""
    with open(log, "ab") as file:
        options = {"stdout": file, "stderr": file, "cwd": log.parent, "env": ENVIRONMENT}
        return subprocess.Popen(command, start_new_session=True, **options, **as_server_user())


def end(process):
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Etcd:
    def __init__(self, directory):
        self.port, peer_port = free_ports(2)
        self.log = directory / "etcd.log"
        client, peer = (f"http://{LOOPBACK}:{port}" for port in (self.port, peer_port))
        options = {
            "data-dir": directory / "etcd",
            "listen-client-urls": client,
            "advertise-client-urls": client,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
        }
        self.process = spawn(["etcd", *(f"--{k}={v}" for k, v in options.items())], self.log)

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        return "ready to serve client requests" in self.log.read_text()

    def delete(self, key):
        with closing(HTTPConnection(LOOPBACK, self.port, timeout=60)) as connection:
            body = json.dumps({"key": b64encode(key.encode()).decode()})
            connection.request("POST", "/v3/kv/deleterange", body)
            assert json.load(connection.getresponse())["deleted"] == "1"


class Member(Server):
    """A server that Patroni runs. Its log has the lines of both."""

    def __init__(self, bindir, directory, host):
        super().__init__(bindir, directory / host, fake_clock=True)
        self.preloads.append(host_named(host))
        self.port, self.api_port = free_ports(2)
        self.config = self.data.with_suffix(".yml")
        self.stopped_sender = None

    def wrapped_bindir(self):
        """Gives the clock and the host name to postgres alone, and not to Patroni."""
        directory = self.data.with_suffix(".bin")
        directory.mkdir()
        for program in self.bindir.iterdir():
            if program.name != "postgres":
                (directory / program.name).symlink_to(program)
        variables = [f"{name}={value}" for name, value in combined(self.preloads).items()]
        command = shlex.join(["env", *variables, str(self.bindir / "postgres")])
        (directory / "postgres").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (directory / "postgres").chmod(0o755)
        return directory

    def start(self):
        """Patroni disowns a postmaster that starts under a shifted clock, so shift it later."""
        self.clock.shift(0)
        self.process = spawn(["patroni", self.config], self.log)
        wait_until(self.accepts_connections, 180)

    def kill(self):
        """As when the host fails: Patroni hands nothing over, and the server sends no more WAL."""
        if self.process is None:
            return
        end(self.process)
        self.process = None
        pid_file = self.data / "postmaster.pid"
        with suppress(FileNotFoundError, ProcessLookupError):
            os.kill(abs(int(pid_file.read_text().split()[0])), signal.SIGQUIT)
            if self.stopped_sender:
                os.kill(self.stopped_sender, signal.SIGKILL)
                self.stopped_sender = None
            wait_until(lambda: not pid_file.exists())

    def hold_back_wal(self):
        """From now until kill(), the standby gets none."""
        self.stopped_sender = self.value("SELECT pid FROM pg_stat_replication")
        os.kill(self.stopped_sender, signal.SIGSTOP)

    def takes_settings(self):
        """Patroni drops a change of settings that comes while it thinks the server is starting."""
        with closing(HTTPConnection(LOOPBACK, self.api_port, timeout=60)) as connection:
            connection.request("GET", "/patroni")
            return json.load(connection.getresponse())["state"] == "running"

    def is_primary(self):
        with suppress(psycopg.OperationalError):
            return not self.value("SELECT pg_is_in_recovery()")


class Patroni:
    def __init__(self, cluster):
        self.bindir = cluster.bindir
        self.directory = cluster.directory
        self.password = secrets.token_hex()
        self.members = []
        self.etcd = Etcd(self.directory)

    def close(self):
        for member in self.members:
            member.kill()
        end(self.etcd.process)

    def add(self, host, own={}, shared={}):
        """`own` parameters go into the member's file; the first one's `shared` go into the DCS."""
        wait_until(self.etcd.is_ready)
        member = Member(self.bindir, self.directory, host)
        member.config.write_text(json.dumps(self._configuration(member, own, shared)))
        self.members.append(member)
        member.start()
        first = self.members[0]
        wait_until(first.is_primary if member is first else first.streams_wal)
        return member

    def fail_over(self, old, new):
        old.kill()
        self.etcd.delete(f"/service/{SCOPE}/leader")  # as the end of its lease would, later
        wait_until(new.is_primary)

    def rejoin(self, member, primary):
        """Starts a former primary, and checks that it came back through pg_rewind."""
        member.log.write_text("")
        member.start()
        # Patroni may first try it as a standby, and only then find that it has diverged.
        wait_until(lambda: "pg_rewind: Done!" in member.log.read_text(), 180)
        assert "pg_rewind: rewinding from last common checkpoint" in member.log.read_text()
        wait_until(primary.streams_wal, 180)

    def shell(self, script):
        """Runs a script whose patronictl knows this cluster."""
        wait_until(lambda: all(each.takes_settings() for each in self.members if each.process))
        config = {"PATRONICTL_CONFIG_FILE": str(self.members[0].config)}
        return run("sh", "-ec", script, env=ENVIRONMENT | config, cwd="/", **as_server_user())

    @property
    def dsn(self):
        """Leads to whichever member is the primary."""
        hosts = ",".join(str(member.host) for member in self.members)
        ports = ",".join(str(member.port) for member in self.members)
        return f"host={hosts} port={ports} user=postgres target_session_attrs=primary"

    def _configuration(self, member, own, shared):
        api, server = (f"{LOOPBACK}:{port}" for port in (member.api_port, member.port))
        return {
            "scope": SCOPE,
            "name": f"member{len(self.members)}",
            "etcd3": {"hosts": [f"{LOOPBACK}:{self.etcd.port}"]},
            "restapi": {
                "listen": api,
                "connect_address": api,
                "authentication": {"username": "patroni", "password": self.password},
            },
            "watchdog": {"mode": "off"},
            "bootstrap": {
                "initdb": ["no-locale", "no-sync", {"encoding": "UTF8"}],
                "dcs": {
                    "loop_wait": 1,
                    "maximum_lag_on_failover": 2**40,
                    "postgresql": {"use_pg_rewind": True, "parameters": shared},
                },
            },
            "postgresql": {
                "listen": server,
                "connect_address": server,
                "use_unix_socket": True,
                "use_unix_socket_repl": True,
                "data_dir": str(member.data),
                "bin_dir": str(member.wrapped_bindir()),
                "pgpass": str(member.data.with_suffix(".pgpass")),
                "basebackup": ["no-sync", {"checkpoint": "fast"}],
                "authentication": {
                    "superuser": {"username": "postgres", "password": self.password},
                    "replication": {"username": "replicator", "password": self.password},
                },
                "pg_hba": [
                    "local all,replication all trust",
                    f"host all,replication all {LOOPBACK}/32 scram-sha-256",
                ],
                "parameters": {
                    "unix_socket_directories": str(member.host),
                    "fsync": "off",
                    "dynamic_shared_memory_type": "mmap",
                    **own,
                },
            },
        }
