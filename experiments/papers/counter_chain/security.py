"""The paper's security claims, tried on messages and keys that the run makes for itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ....common.errors import AuthenticationError, CounterchainError
from ....coordinator import Coordinator
from ...lab import Basis, Case, Claim, Data, Finding, Lab, Observation, Table, untestable
from ...modes.blocks import flipped
from .timing import HEADLINE_BYTES, WORKERS

_BLOCK = 16
_FLIPS = 200
_ENCRYPTIONS = 100


@dataclass(frozen=True)
class Attacks:
    flips: int
    accepted_by_mac: int
    accepted_by_file: int
    oracle_queries: int
    secret_bytes: int
    recovered_bytes: int
    encryptions: int
    distinct_ciphertexts: int


def accepts(api: Coordinator, ciphertext: bytes, options: dict[str, Any]) -> bool:
    try:
        api.decrypt_raw(ciphertext, **options)
    except AuthenticationError:
        return False
    return True


def recover_last_block(ciphertext: bytes, oracle: Callable[[bytes], bool]) -> bytes:
    """Vaudenay's attack on a CC message: as much of its padded last block as `oracle` gives away.

    The block before the last is no tail, so changing it leaves the MAC valid. Whether the message
    is accepted then depends on the padding alone.
    """
    at = len(ciphertext) - 3 * _BLOCK

    def accepted(mask: bytes) -> bool:
        before = int.from_bytes(ciphertext[at : at + _BLOCK]) ^ int.from_bytes(mask)
        return oracle(ciphertext[:at] + before.to_bytes(_BLOCK) + ciphertext[at + _BLOCK :])

    known = b""
    for padding in range(1, _BLOCK + 1):
        for guess in range(256):
            mask = bytes(byte ^ padding for byte in bytes([guess]) + known)
            # A last byte can also complete a longer padding, which changing its neighbour spoils.
            if accepted(mask) and (known or accepted(b"\x01" + mask)):
                known = bytes([guess]) + known
                break
        else:
            break
    return known


def _flips_accepted_by_file(lab: Lab, message: memoryview) -> int:
    api, draw = lab.local(), lab.random("flips in a file")
    plain, sealed, key = lab.scratch / "plain", lab.scratch / "sealed", draw.randbytes(32)
    plain.write_bytes(message)
    api.encrypt_file(plain, sealed, key=key, processes=WORKERS, sync=False)
    api.verify_file(sealed, key=key)  # Or refusing the flips would show nothing.
    intact, accepted = sealed.read_bytes(), 0
    for bit in draw.sample(range(8 * len(intact)), _FLIPS):
        with sealed.open("r+b") as file:
            file.write(flipped(intact, bit))
        try:
            api.verify_file(sealed, key=key)
        except CounterchainError:
            continue
        accepted += 1
    return accepted


def _attack(lab: Lab) -> Attacks:
    case = Case(mode="cc", processes=WORKERS, size_bytes=HEADLINE_BYTES)
    api = lab.local()
    options: dict[str, Any] = lab.raw_options(case) | {"iv": None, "backend": None}
    message = lab.message(case.size_bytes)
    ciphertext = bytes(api.encrypt_raw(message, **options))
    bits = lab.random("flips in a message").sample(range(8 * len(ciphertext)), _FLIPS)

    short, answers = lab.message(64 * _BLOCK - 1), []

    def oracle(query: bytes) -> bool:
        answers.append(accepts(api, query, options))
        return answers[-1]

    secret = short[1 - _BLOCK :]
    guessed = recover_last_block(bytes(api.encrypt_raw(short, **options)), oracle)[:-1]
    repeated = {bytes(api.encrypt_raw(short, **options)) for _ in range(_ENCRYPTIONS)}
    return Attacks(
        flips=_FLIPS,
        accepted_by_mac=sum(accepts(api, flipped(ciphertext, bit), options) for bit in bits),
        accepted_by_file=_flips_accepted_by_file(lab, message),
        oracle_queries=len(answers),
        secret_bytes=len(secret),
        recovered_bytes=sum(a == b for a, b in zip(guessed[::-1], secret[::-1], strict=False)),
        encryptions=_ENCRYPTIONS,
        distinct_ciphertexts=len(repeated),
    )


ATTACKS = Observation("attacks", Attacks, _attack)


def _authenticates(data: Data) -> Finding:
    found = data.observed(ATTACKS)
    ours = f"it accepts {found.accepted_by_mac} of {found.flips} flipped bits"
    return Finding.of(not found.accepted_by_mac, ours)


def _resists_oracle(data: Data) -> Finding:
    found = data.observed(ATTACKS)
    ours = f"{found.recovered_bytes} of {found.secret_bytes} bytes of a last block recovered"
    return Finding.of(not found.recovered_bytes, f"{ours} in {found.oracle_queries:,} queries")


def _randomised(data: Data) -> Finding:
    found = data.observed(ATTACKS)
    ours = f"{found.distinct_ciphertexts} different in {found.encryptions}"
    return Finding.of(found.distinct_ciphertexts == found.encryptions, ours)


def _file_authenticates(data: Data) -> Finding:
    found = data.observed(ATTACKS)
    return Finding.of(not found.accepted_by_file, f"{found.accepted_by_file} of {found.flips}")


def table(data: Data) -> Table:
    found = data.observed(ATTACKS)
    counts = {
        "The paper's MAC (raw --mode cc)": found.accepted_by_mac,
        "Our file format (encrypt)": found.accepted_by_file,
    }
    rows = [[name, str(found.flips), str(count)] for name, count in counts.items()]
    caption = (
        "One random bit is flipped in an 800 kB message of eight processes. The paper's MAC covers "
        "only the counter and each process's last block, and the same gap opens its padding "
        "oracle. Our files add a tag over every byte."
    )
    marked = frozenset((row, 2) for row, count in enumerate(counts.values()) if count)
    header = ["checked by", "altered messages", "accepted"]
    return Table("Tampering", caption, (Basis.MEASURED,), header, rows, marked)


def other_attacks(data: Data) -> Table:
    found = data.observed(ATTACKS)
    rows = [
        [
            "Padding oracle",
            f"{found.oracle_queries:,} queries",
            f"{found.recovered_bytes} of {found.secret_bytes} bytes recovered",
        ],
        [
            "One message, again and again",
            f"{found.encryptions} encryptions",
            f"{found.distinct_ciphertexts} different ciphertexts",
        ],
    ]
    caption = (
        "The oracle tells only whether a message is accepted. The attack alters the block before "
        "the last, which the MAC does not cover, and reads the last block from the answers."
    )
    marked = frozenset({(0, 2)} if found.recovered_bytes else ())
    title, header = "A padding oracle, and repeated messages", ["", "tries", "outcome"]
    return Table(title, caption, (Basis.MEASURED,), header, rows, marked, stem="oracle")


CLAIMS = [
    Claim(
        "The MAC authenticates the whole message",
        "Section 3",
        "yes",
        "It refuses every 800 kB message that has one random bit flipped.",
        _authenticates,
        evidence="tampering",
        alarm="The paper's MAC is broken",
    ),
    Claim(
        "CC resists padding oracle attacks",
        "Section 4",
        "yes",
        "An attacker who learns only whether a message is accepted recovers nothing.",
        _resists_oracle,
        evidence="oracle",
    ),
    Claim(
        "The same message never encrypts the same way",
        "Section 4",
        "yes",
        "Every encryption of one message under one key differs.",
        _randomised,
        evidence="oracle",
    ),
    Claim(
        "CC resists differential analysis",
        "Section 4",
        "yes",
        "",
        untestable("that rests on the cipher, and no experiment shows it"),
    ),
    Claim(
        "Our file format refuses what the paper's MAC accepts",
        "",
        "no flipped bit accepted",
        "The same test as for the MAC, on an encrypted file.",
        _file_authenticates,
        own=True,
        evidence="tampering",
    ),
]
