"""A profile says what kind of machines and network an experiment runs on."""

from .files import link_rate, load_profile, shipped
from .profile import TEXTBOOK, TUNED, Profile
from .units import rate_text

__all__ = ["TEXTBOOK", "TUNED", "Profile", "link_rate", "load_profile", "rate_text", "shipped"]
