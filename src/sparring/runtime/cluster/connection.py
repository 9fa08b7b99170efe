"""Join a cluster, or start one that reaches nothing beyond this computer."""

import contextlib
import logging
import os
import re
import secrets
import site
import socket
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from sparring.core.cache import cache_folder
from sparring.core.errors import SparringError
from sparring.core.user_code import need_extra
from sparring.runtime.resources import usable_cores

LOCAL, _AUTO = "local", "auto"
_SECONDS_TO_CONNECT = 10
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}


def check_address(address: str) -> None:
    need_extra("ray", "cluster")
    if address not in (LOCAL, _AUTO) and not re.fullmatch(r"[\w.:\[\]-]+:\d{1,5}", address):
        raise SparringError(f"--ray is local, or on a cluster's node auto or the head's HOST:PORT; not {address!r}.")


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    """A connection that the calling program has made itself is used, and left open."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield
        return
    with tempfile.TemporaryDirectory(prefix="sparring-", ignore_cleanup_errors=True) as home:
        _start(Path(home)) if address == LOCAL else _join(address)
        try:
            yield
        finally:
            sys.modules["ray"].shutdown()
            _forget_the_token()


def _forget_the_token() -> None:
    """Ray keeps the first that it reads, which the next cluster would not accept."""
    sys.modules["ray._raylet"].AuthenticationTokenLoader.instance().reset_cache()


def _start(home: Path) -> None:
    # Without this file in its home, Ray asks the clouds' metadata addresses where it is, even with statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    moved = {"HOME": str(home), "USERPROFILE": str(home), "PYTHONUSERBASE": site.getuserbase()}
    moved |= {"NUMBA_CACHE_DIR": os.environ.get("NUMBA_CACHE_DIR") or str(cache_folder().parent)}
    # The first keeps Ray from swapping loopback for the outward address, which it finds by way of a public one.
    settings = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_worker_niceness": "0"}
    settings |= {"RAY_AUTH_TOKEN": secrets.token_hex()}
    with mock.patch.dict(os.environ, _QUIET | moved | settings):
        import ray
        import torch
        from ray._private import ray_constants

        _forget_the_token()
        # Ray reads the first setting on import, which the caller may have done already.
        with mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
            ray.init(
                LOCAL,
                _node_ip_address="127.0.0.1",
                include_dashboard=False,
                num_cpus=usable_cores(),
                num_gpus=torch.cuda.device_count(),
                resources={"TPU": 0},  # Counting them may ask Google's metadata address.
                logging_level=logging.ERROR,
                log_to_driver=False,
            )


def _join(address: str) -> None:
    with mock.patch.dict(os.environ, _QUIET):
        import ray

        try:
            if address != _AUTO:  # Ray itself would keep trying for minutes.
                host, _, port = address.rpartition(":")
                socket.create_connection((host.strip("[]"), int(port)), _SECONDS_TO_CONNECT).close()
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, OverflowError, ValueError, RuntimeError) as error:
            raise SparringError(f"Cannot join the Ray cluster at {address}: {str(error).splitlines()[0]}") from error
