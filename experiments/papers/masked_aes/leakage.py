"""Side-channel tests on simulated traces of the real masked code.

A trace holds the Hamming weight of every intermediate value of one block's encryption, without
noise. Only running sums are kept, so memory does not grow with the number of traces.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ....common import _native

Masks = Literal["on", "stale", "zero"]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]

FALSE_ALARM = 1e-5
"""The chance that a test finds leakage somewhere in a trace that has none."""
_ROUNDS = 10
_CHUNK = 500


@dataclass(frozen=True)
class Order:
    """What the tests found in single values (first order), or in pairs of shares (second)."""

    t: list[float]
    """Fixed against random: for each step of the cipher, the largest |t| among the 16 bytes."""
    t_limit: float
    correlations: list[float]
    """For each guess at the key's first byte, its largest correlation with the first round."""
    correlation_limit: float
    peak_correlation: float
    """The largest for any guess at any byte."""
    bytes_recovered: int
    """The key bytes whose best guess is right, and beyond the limit."""

    @property
    def leaks(self) -> bool:
        return max(self.t) > self.t_limit or self.peak_correlation > self.correlation_limit


@dataclass(frozen=True)
class Assessment:
    backend: str
    masks: str
    traces: int
    """With the fixed plaintext, and as many again with random ones."""
    first_key_byte: int
    """Of a key that was drawn for this test alone."""
    first: Order
    second: Order


def assess(backend: str, masks: Masks, traces: int, seed: int) -> Assessment:
    """Run the t-test and the correlation analysis, at both orders, on a key drawn from `seed`."""
    random = np.random.default_rng(seed)
    key, fixed = random.integers(256, size=(2, 16), dtype=np.uint8)

    def record(plaintexts: Bytes) -> Bytes:
        mask_seed = int(random.integers(2**63))
        _, raw = _native.masked_traces(backend, bytes(key), plaintexts.tobytes(), masks, mask_seed)
        return np.frombuffer(raw, np.uint8).reshape(len(plaintexts), 16, -1)

    first, second = _Tests(), _Tests()
    for done in range(0, traces, _CHUNK):
        plaintexts = random.integers(256, size=(min(_CHUNK, traces - done), 16), dtype=np.uint8)
        of_fixed, of_random = record(np.broadcast_to(fixed, plaintexts.shape)), record(plaintexts)
        first.add(of_fixed, of_random, plaintexts)
        second.add(_paired(of_fixed), _paired(of_random), plaintexts)
    return Assessment(backend, masks, traces, int(key[0]), first.result(key), second.result(key))


def _paired(traces: Bytes) -> Bytes:
    """The distance between the weights of two shares, which grows with their secret's weight."""
    a, b = traces[..., ::2], traces[..., 1::2]
    return np.maximum(a, b) - np.minimum(a, b)


def _limit(comparisons: int) -> float:
    """How many standard errors chance stays within, over so many tries (Bonferroni's bound)."""
    return -NormalDist().inv_cdf(FALSE_ALARM / (2 * comparisons))


def _sbox_weights() -> Bytes:
    """`[plaintext byte, key byte]` gives the Hamming weight of the first round's S-box output."""
    powers = [1]  # Of 3, which generates GF(2^8).
    for _ in range(254):
        powers.append(powers[-1] ^ powers[-1] << 1 ^ 0x11B * (powers[-1] >> 7))
    inverses = {0: 0} | {power: powers[-exponent] for exponent, power in enumerate(powers)}
    spread = [(x ^ x << 1 ^ x << 2 ^ x << 3 ^ x << 4) for _, x in sorted(inverses.items())]
    weights = np.array([(x & 255 ^ x >> 8 ^ 0x63).bit_count() for x in spread], np.uint8)
    return weights[np.bitwise_xor.outer(range(256), range(256))]


class _Moments:
    """The mean and variance of each point, over traces that arrive in chunks."""

    def __init__(self) -> None:
        self.count = 0
        self._sums: Floats = np.zeros(())
        self._squares: Floats = np.zeros(())

    def add(self, weights: Bytes) -> None:
        # A weight is at most 8, so its square fits in a byte and a chunk's sum in two.
        self.count += len(weights)
        self._sums = self._sums + weights.sum(axis=0, dtype=np.uint16).astype(float)
        self._squares = self._squares + np.square(weights).sum(0, dtype=np.uint16).astype(float)

    @property
    def mean(self) -> Floats:
        return self._sums / self.count

    @property
    def variance(self) -> Floats:
        """Never quite zero, so that a point that never varies scores 0."""
        return np.maximum(self._squares / self.count - self.mean**2, 1e-12)


class _Tests:
    """Welch's t-test on every point, and Pearson's correlation on those of the first round."""

    def __init__(self) -> None:
        self._fixed, self._random, self._guessed = _Moments(), _Moments(), _Moments()
        self._predictions = _sbox_weights()
        self._products: Floats = np.zeros(())

    def add(self, of_fixed: Bytes, of_random: Bytes, plaintexts: Bytes) -> None:
        guessed = self._predictions[plaintexts]
        self._fixed.add(of_fixed)
        self._random.add(of_random)
        self._guessed.add(guessed)
        first_round = of_random[..., : of_random.shape[-1] // _ROUNDS + 1]
        by_guess = guessed.astype(np.float32).transpose(1, 2, 0)
        by_point = first_round.astype(np.float32).transpose(1, 0, 2)
        self._products = self._products + (by_guess @ by_point).astype(float)

    def result(self, key: Bytes) -> Order:
        fixed, random = self._fixed, self._random
        error = np.sqrt((fixed.variance + random.variance) / random.count)
        t = np.abs(fixed.mean - random.mean) / error
        correlations = self._correlations()
        limit = _limit(correlations.size) / random.count**0.5
        by_guess = correlations.max(axis=2)
        recovered = (by_guess.argmax(axis=1) == key) & (by_guess.max(axis=1) > limit)
        return Order(
            t=t.max(axis=0).round(3).tolist(),
            t_limit=_limit(t.size),
            correlations=by_guess[0].round(5).tolist(),
            correlation_limit=limit,
            peak_correlation=float(by_guess.max()),
            bytes_recovered=int(recovered.sum()),
        )

    def _correlations(self) -> Floats:
        """Their sizes, by key byte, guess and point."""
        guessed, seen, points = self._guessed, self._random, self._products.shape[-1]
        means = guessed.mean[..., None] * seen.mean[:, None, :points]
        variances = guessed.variance[..., None] * seen.variance[:, None, :points]
        sizes: Floats = np.abs(self._products / seen.count - means) / np.sqrt(variances)
        return sizes
