"""The hooks for jobs on many files: whole trees, and rekeying."""

from ..files.rekey import Rekeyer, check_file
from ..files.report import Outcome, Report
from ..folders.jobs import check_folders, decrypt_tree, encrypt_tree, verify_tree
from ..folders.outputs import Destination
from ..folders.rekeying import rekey_all

__all__ = [
    "Destination",
    "Outcome",
    "Rekeyer",
    "Report",
    "check_file",
    "check_folders",
    "decrypt_tree",
    "encrypt_tree",
    "rekey_all",
    "verify_tree",
]
