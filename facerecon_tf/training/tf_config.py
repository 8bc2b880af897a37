"""The machines that `TF_CONFIG` names, and waiting until all of them have started."""

import os
import socket
import sys
import time

import tensorflow as tf

from facerecon_tf.errors import FaceReconError, UsageError

_JOBS = {"chief", "worker"}


def read_tf_config() -> tuple[tf.distribute.cluster_resolver.ClusterResolver, dict[str, list]]:
    resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    if os.environ.get("TF_CONFIG", "").strip() in ("", "{}"):
        return resolver, {}
    try:
        jobs = resolver.cluster_spec().as_dict()
        addresses = [address for job in jobs.values() for address in job]
        is_valid = len(addresses) == 1 or (
            jobs.keys() <= _JOBS
            and len(jobs.get("chief", ())) <= 1
            and 0 <= resolver.task_id < len(jobs[resolver.task_type])
            and all(0 < _host_and_port(address)[1] < 2**16 for address in addresses)
        )
    except ValueError, KeyError, TypeError, AttributeError:
        is_valid = False
    if not is_valid:
        raise UsageError(
            'TF_CONFIG must be JSON such as {"cluster": {"worker": ["HOST:PORT", "HOST:PORT"]}, '
            '"task": {"type": "worker", "index": 0}}, with no jobs but worker and one chief'
        )
    return resolver, jobs


def wait_for_peers(own: str, addresses: list[str]) -> None:
    """TensorFlow would wait too, but in silence, and deaf to Ctrl-C and SIGTERM."""
    has_ipv6 = socket.has_dualstack_ipv6()
    family, port = socket.AF_INET6 if has_ipv6 else socket.AF_INET, _host_and_port(own)[1]
    try:
        sign_of_life = socket.create_server(("", port), family=family, dualstack_ipv6=has_ipv6)
    except OSError as error:
        raise FaceReconError(
            f"cannot listen at {own} ({os.strerror(error.errno or 0)}): check that the port is "
            "free, and that each worker has its own index in TF_CONFIG"
        ) from error
    with sign_of_life:
        for address in addresses:
            if address != own and not _answers(address):
                print(f"Waiting for the worker at {address}", file=sys.stderr, flush=True)
                while not _answers(address):
                    time.sleep(0.2)


def _answers(address: str) -> bool:
    try:
        socket.create_connection(_host_and_port(address), timeout=5).close()
    except OSError:
        return False
    return True


def _host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)
