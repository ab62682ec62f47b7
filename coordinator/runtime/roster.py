"""What each worker has said that it is, and so which names stand for one and the same worker."""

from collections.abc import Callable, Iterator

from ...common.protocol import wire
from .scheduling import events

_LIST_ONCE = "remove one of the two from the cluster file"


class Roster:
    def __init__(self, name_of: Callable[[int], str]) -> None:
        self._name_of = name_of
        self._descriptions: dict[int, wire.Description | None] = {}
        """None for a worker that does not know the question, and for a spare name."""
        self._by_instance: dict[object, int] = {}
        self._spares: dict[int, int] = {}
        """Each second name of a worker, with the one that is in use."""

    def knows(self, worker: int) -> bool:
        return worker in self._descriptions

    def description(self, worker: int) -> wire.Description | None:
        return self._descriptions.get(worker)

    def has_feature(self, worker: int, feature: str) -> bool:
        return bool((it := self._descriptions.get(worker)) and feature in it.features)

    def refused(self, worker: int) -> None:
        self._descriptions.setdefault(worker, None)

    def described(self, worker: int, description: wire.Description) -> Iterator[events.Barred]:
        self._descriptions[worker] = None
        if worker in self._spares:
            return
        other = self._by_instance.get(description.instance, worker)
        if (known := self._descriptions.get(other)) and known.instance == description.instance:
            self._spares[worker] = other
            reason = f"is the same worker as {self._name_of(other)}"
            yield events.Barred(worker, events.Duplicate(reason, _LIST_ONCE))
        else:
            self._descriptions[worker] = description
            self._by_instance[description.instance] = worker

    def disconnected(self, worker: int) -> Iterator[events.Unbarred]:
        """Another release may answer next time, and one of its spare names may still reach it."""
        self._descriptions.pop(worker, None)
        for spare in [spare for spare, in_use in self._spares.items() if in_use == worker]:
            del self._spares[spare]
            self._descriptions.pop(spare, None)
            yield events.Unbarred(spare)
