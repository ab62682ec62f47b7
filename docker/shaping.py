"""Shaping a container's link with `tc`, in both directions."""

import subprocess

_DEVICE = "eth0"
_INBOUND = "inbound"


class ShapingError(Exception):
    pass


def shape(rate: int) -> None:
    """Limit each direction to `rate` bits a second, or neither.

    A queue shapes only what leaves a device, yet every worker's reply shares the coordinator's one
    link. So arriving packets are sent on through a second device, with a queue of its own.
    """
    # A message smaller than the bucket passes unshaped, and a tiny bucket cannot keep up the rate.
    burst = max(4096, rate // 8 // 4000)
    # The queue holds several windows for every worker: a dropped packet costs a 200 ms timeout.
    queue = f"root tbf rate {rate}bit burst {burst} limit {64 << 20}"
    try:
        _run(f"ip link add {_INBOUND} up type ifb")
        _run(f"tc qdisc add dev {_INBOUND} {queue}")
        _run(f"tc qdisc add dev {_DEVICE} ingress")
        _run(
            f"tc filter add dev {_DEVICE} ingress protocol ip u32 match u32 0 0"
            f" action mirred egress redirect dev {_INBOUND}"
        )
        _run(f"tc qdisc add dev {_DEVICE} {queue}")
    except ShapingError:
        subprocess.run(f"tc qdisc del dev {_DEVICE} ingress".split(), capture_output=True)
        raise
    # A batch of packets that fits in the bucket passes whole, which spares the host's processors.
    # Without this the rate is the same, so a failure does not matter.
    batch = min(burst * 3 // 4, 65536)
    subprocess.run(f"ip link set {_DEVICE} gso_max_size {batch}".split(), capture_output=True)


def _run(command: str) -> None:
    process = subprocess.run(command.split(), capture_output=True, text=True)
    if process.returncode:
        raise ShapingError(f"`{command}` failed: {' '.join(process.stderr.split())}")
