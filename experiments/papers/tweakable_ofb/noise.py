"""A channel that flips bits at random, and how much plaintext each mode then loses."""

from typing import NamedTuple

import numpy as np

from ....common.errors import AuthenticationError
from ...lab import Basis, Case, Claim, Data, Finding, Lab, Observation, Plot, Table
from ...report import plots

RATES = 1e-6, 1e-5, 1e-4, 1e-3, 1e-2
MODES = "ofb", "xex-ofb", "xe-ofb", "cbc", "cc"
MESSAGE_BYTES = 16_000
PROCESSES = 8


class Damage(NamedTuple):
    mode: str
    rate: float
    messages: int
    refused: int
    """Messages of which decryption gave nothing. The counts below are of the others."""
    flipped_bits: int
    wrong_bits: int

    @property
    def lost_share(self) -> float:
        """Of all the plaintext's bits, those that are wrong or were never delivered."""
        return (self.wrong_bits / (8 * MESSAGE_BYTES) + self.refused) / self.messages


def _transmit(lab: Lab, mode: str, rate: float) -> Damage:
    case = Case(mode=mode, processes=PROCESSES, size_bytes=MESSAGE_BYTES)
    options = lab.raw_options(case)
    options.update(backend=None, no_pad=mode == "cbc")
    plaintext = np.frombuffer(lab.message(MESSAGE_BYTES), np.uint8)
    sent = np.frombuffer(lab.local().encrypt_raw(plaintext.data, **options), np.uint8)
    channel = np.random.default_rng(lab.random(f"{mode} {rate}").getrandbits(64))
    messages, refused, flipped, wrong = 200 if lab.quick else 4000, 0, 0, 0
    for count in channel.binomial(8 * len(sent), rate, messages):
        bits = channel.choice(8 * len(sent), count, replace=False)
        received = sent.copy()
        np.bitwise_xor.at(received, bits // 8, (1 << bits % 8).astype(np.uint8))
        try:
            decrypted = lab.local().decrypt_raw(received.data, **options)
        except AuthenticationError:
            refused += 1
            continue
        # Damaged padding that still looks valid makes a message longer, never shorter.
        errors = np.frombuffer(decrypted, np.uint8)[:MESSAGE_BYTES] ^ plaintext
        flipped += int(count)
        wrong += int(np.bitwise_count(errors).sum())
    return Damage(mode, rate, messages, refused, flipped, wrong)


def _observe(lab: Lab) -> list[Damage]:
    return [_transmit(lab, mode, rate) for mode in MODES for rate in RATES]


DAMAGE = Observation("noise", list[Damage], _observe)


def _of(data: Data, *modes: str) -> list[Damage]:
    return [damage for damage in data.observed(DAMAGE) if damage.mode in modes]


def _errors_stay(data: Data) -> Finding:
    found = _of(data, "xex-ofb", "xe-ofb")
    flipped, wrong = sum(d.flipped_bits for d in found), sum(d.wrong_bits for d in found)
    holds = all(d.wrong_bits == d.flipped_bits and not d.refused for d in found)
    return Finding.of(holds, f"{wrong:,} wrong bits from {flipped:,} flips")


def _errors_spread(data: Data) -> Finding:
    (damage,) = (d for d in _of(data, "cbc") if d.rate == 1e-4)
    spread = damage.wrong_bits / damage.flipped_bits
    return Finding.of(spread > 10, f"{spread:.1f} wrong bits a flip")


CLAIMS = [
    Claim(
        "In the new modes, a flipped bit damages only itself",
        "Sections 2.1 and 5",
        "one wrong bit a flip",
        "At every error rate, as many plaintext bits are wrong as the channel flipped.",
        _errors_stay,
        evidence="noise",
    ),
    Claim(
        "CBC spreads a flipped bit",
        "Section 5",
        "no figure",
        "At an error rate of 0.0001, a flip costs over 10 bits.",
        _errors_spread,
        evidence="noise",
    ),
]


def _plot(data: Data) -> Plot:
    figure, (axes,) = plots.panels(1)
    for mode, marker, size in zip(MODES, "o+xs^", (10, 8, 6, 5, 5), strict=True):
        points = {d.rate: d.lost_share for d in _of(data, mode) if d.lost_share}
        axes.plot(
            list(points), list(points.values()), label=mode, marker=marker, ms=size, mfc="none"
        )
    axes.set(xscale="log", yscale="log", xlabel="the channel's bit error rate")
    axes.set_ylabel("share of plaintext bits wrong or lost")
    plots.legend(figure)
    caption = (
        "The three OFB modes lie on one line, the channel's own rate. CBC garbles half of each "
        f"block that is hit. So does Counter Chain, here with {PROCESSES} processes, but a hit on "
        "its counter, a tail, its MAC or its padding loses the whole message."
    )
    return Plot("noise", "Damage on a noisy channel", caption, (Basis.MEASURED,), figure)


def _table(data: Data) -> Table:
    rows = [[mode, *(f"{d.lost_share:.5%}" for d in _of(data, mode))] for mode in MODES]
    chained = _of(data, "cc")
    rows.append(["cc, refusals alone", *(f"{d.refused / d.messages:.5%}" for d in chained)])
    caption = (
        f"The share of plaintext bits that are wrong or lost, in {chained[0].messages:,} messages "
        f"of {MESSAGE_BYTES:,} bytes. A refused message is all lost. The IVs of the other modes "
        "are taken to arrive whole."
    )
    header = ["bit error rate", *(f"1 in {1 / rate:,.0f}" for rate in RATES)]
    return Table("Damage by error rate", caption, (Basis.MEASURED,), header, rows)


EXHIBITS = (_plot, _table)
