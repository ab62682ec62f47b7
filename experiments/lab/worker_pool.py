"""Which of the cluster's workers can be used just now."""

from collections.abc import Callable

from ...common.errors import ClusterError
from ...common.platform.limits import allow_open_files
from ...coordinator.hooks.clusters import Cluster
from ..emulation.transport import EmulatedTransport
from ..profiles import Profile
from .conditions import Worker

WAIT_SECONDS = 20.0
"""The seconds for which a run waits for a worker, at its start and after each loss."""
_RECONNECT_SECONDS = 3.0
_FILES_EACH = 8
"""For a connection. Each part of the cluster has its own, and takes two more shares itself."""


def worker_down() -> ClusterError:
    return ClusterError("a worker was down", "run `counterchain cluster check`")


class WorkerPool:
    def __init__(self, cluster: Cluster | None, wait_seconds: float = WAIT_SECONDS) -> None:
        self.cluster = cluster
        self.wait_seconds = wait_seconds
        self.names = [member.name for member in cluster.members()] if cluster else []
        self.up = list(range(len(self.names)))
        """The indexes of the workers that answered when last asked."""
        self._parts: dict[tuple[Profile, tuple[int, ...]], Cluster] = {}

    def first(self, count: int, profile: Profile, skip: int = 0) -> Cluster:
        """The first workers that are up, idle, as a cluster that emulates all of `profile`."""
        assert self.cluster and skip + count <= len(self.up), "a trial must declare its workers"
        if (key := (profile, tuple(self.up[skip : skip + count]))) not in self._parts:
            addresses = [self.cluster.addresses[index] for index in key[1]]
            widths = [len(self.names), count, *(len(indexes) for _, indexes in self._parts)]
            allow_open_files(sum(_FILES_EACH * (width + 2) for width in widths) + 128)
            emulates = profile.shapes_links or profile.slows("aes") or profile.slows("des")
            part = (
                Cluster.over(EmulatedTransport(addresses, profile))
                if emulates
                else Cluster.dial(addresses)
            )
            part.executor.ready(grace=self.wait_seconds)
            self._parts[key] = part
        part = self._parts[key]
        part.settle()
        if not part.wait_for(count, _RECONNECT_SECONDS):
            raise worker_down()
        return part

    def hang_up(self) -> None:
        """Close the connections that `first` made."""
        while self._parts:
            self._parts.popitem()[1].close()

    def describe(self) -> tuple[Worker, ...]:
        members = self.cluster.members() if self.cluster else []
        statuses = {member.name: member.status for member in members if member.status}
        hosts = list(dict.fromkeys(status.host_id for status in statuses.values()))
        return tuple(
            Worker(name, hosts.index(it.host_id) + 1, it.cores, it.backends, it.release)
            for name, it in statuses.items()
        )

    def wait_for_all(self, say: Callable[[str], None]) -> None:
        """Wait a while for every worker, and go on with those that answer."""
        if self.cluster:
            self.cluster.wait_for(len(self.names), self.wait_seconds)
        self.refresh(say)

    def recover(self, error: ClusterError, say: Callable[[str], None]) -> None:
        """After a failed job, give the workers that were up a while to come back."""
        assert self.cluster
        wanted = len(self.up)
        say(f"{error.message}; that sample will be taken again")
        self.refresh(say)
        if len(self.up) < wanted:
            say(f"waiting up to {self.wait_seconds:.0f} s for {wanted} workers")
            self.cluster.wait_for(wanted, self.wait_seconds)
            self.refresh(say)
        if len(self.up) < wanted:
            say(f"going on with what needs no more than {len(self.up)} workers")

    def refresh(self, say: Callable[[str], None]) -> None:
        """Bring `up` up to date, and say what changed."""
        before = self.up
        self.up = [m.index for m in self.cluster.members() if m.up] if self.cluster else []
        for index in sorted({*before} ^ {*self.up}):
            say(f"worker {self.names[index]} is {'back' if index in self.up else 'down'}")
