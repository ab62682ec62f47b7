"""The hooks for running real jobs over a transport that carries nothing."""

from ..runtime.checking import CheckedSession
from ..runtime.remote import Remote
from ..runtime.scheduling.events import Tick
from ..runtime.transports.base import Transport

__all__ = ["CheckedSession", "Remote", "Tick", "Transport"]
