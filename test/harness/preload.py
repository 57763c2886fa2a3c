"""Libraries that change what one server sees of the machine."""

import glob
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from .process import lasting_directory, run

Environment = Mapping[str, str]


def system_library(name: str) -> str:
    found = glob.glob(f"/usr/lib*/*/{name}") + glob.glob(f"/usr/lib*/{name}")
    if not found:
        raise RuntimeError(f"{name} is not installed")
    return found[0]


def host_named(name: str) -> Environment:
    return {"LD_PRELOAD": system_library("libnss_wrapper.so"), "NSS_WRAPPER_HOSTNAME": name}


@cache
def built_from(name: str) -> Environment:
    library = lasting_directory() / f"{name}.so"
    run("g++", "-shared", "-fPIC", "-o", library, Path(__file__).with_name(f"{name}.cpp"))
    return {"LD_PRELOAD": str(library)}


def slow_flushes() -> Environment:
    """Has an effect only while fsync is on."""
    return built_from("slow_flush")


def unreadable_temporary_files() -> Environment:
    return built_from("bad_read")


def combined(environments: Iterable[Environment]) -> dict[str, str]:
    result: dict[str, str] = {}
    for environment in environments:
        libraries = f"{result.get('LD_PRELOAD', '')} {environment['LD_PRELOAD']}"
        result |= {**environment, "LD_PRELOAD": libraries.strip()}
    return result
