"""A mode over one cipher, and the shape of its ciphertext, as the raw API shows it."""

from random import Random
from typing import Any, Literal

from ....common.errors import CounterchainError
from ....common.modes.base import BLOCK_BYTES, MAX_PROCESSES, Mode, Request, ceil_div
from ....common.modes.registry import prepare
from ....coordinator import Coordinator
from ..blocks import differing, split
from ..throwaway import throwaway_options
from .calls import Call, Excerpt, Setup


class Subject:
    """A ciphertext is `head` bytes, a body with a block for each of the message's, and a tag."""

    def __init__(self, api: Coordinator, mode: Mode, cipher: str, random: Random) -> None:
        self.api, self.mode, self.cipher, self.random = api, mode, cipher, random
        self.block = block = BLOCK_BYTES.get(cipher, BLOCK_BYTES["aes"])
        """A stream cipher of its own is read in blocks like AES's."""
        setup, message = self.setup(), random.randbytes(2 * MAX_PROCESSES * block)
        whole = self.encrypt(setup, message).output
        short = self.call("encrypt", setup, message[:-1])

        self.whole_blocks_only = bool(short.refusal)
        self.pads = not short.refusal and len(whole) - len(short.output) == block
        self.padding_optional = self.pads and not (
            self.call("encrypt", setup._replace(no_pad=True), message).refusal
        )
        extra = len(whole) - len(message) - block * self.pads
        other = self.encrypt(setup, random.randbytes(len(message))).output
        constant = block * min(differing(whole, other, block), default=len(whole))
        self.head = min(constant, extra) if mode.iv_optional else 0
        self.tag = max(0, extra - self.head)
        several = (
            self.call("encrypt", setup._replace(processes=count), message)
            for count in range(2, MAX_PROCESSES + 1)
        )
        self.has_chains = any(not it.refusal and it.output != whole for it in several)
        """Whether the number of chains changes the ciphertext."""

    def setup(self, chains: int = 1, no_pad: bool = False) -> Setup:
        """With a fresh key and IV."""
        options = throwaway_options(self.mode, self.cipher, self.random.randbytes)
        return Setup(self.cipher, options["key"], options["iv"], chains, no_pad)

    def rekeyed(self, setup: Setup) -> Setup:
        return setup._replace(key=self.setup().key)

    def options(self, setup: Setup) -> dict[str, Any]:
        return {"mode": self.mode, "insecure": True, **setup._asdict()}

    def first_state(self, setup: Setup) -> tuple[Request, bytes]:
        """What evaluates a traced mode's steps, and the state that its first chain starts from."""
        (_, request), traces = prepare(**self.options(setup)), self.mode.traces
        if traces and traces.starts:
            return request, traces.starts[0].evaluate(request, request.iv)
        return request, request.iv

    def call(self, direction: Literal["encrypt", "decrypt"], setup: Setup, data: bytes) -> Call:
        """A refusal is a result like any other."""
        run = getattr(self.api, f"{direction}_raw")
        try:
            return Call(direction, setup, data, bytes(run(data, **self.options(setup))))
        except CounterchainError as error:
            return Call(direction, setup, data, b"", error.message)

    def encrypt(self, setup: Setup, message: bytes) -> Call:
        """For a message that the mode has no reason to refuse."""
        if (call := self.call("encrypt", setup, message)).refusal:
            raise CounterchainError(
                f"encryption refuses {len(message):,} bytes: {call.refusal}",
                "`counterchain raw encrypt` shows the same; fix that, and test again",
            )
        return call

    def undoes(self, encryption: Call) -> bool:
        back = self.call("decrypt", encryption.setup, encryption.output)
        return not back.refusal and back.output == encryption.input

    def body(self, encryption: Call) -> bytes:
        """What stands for the message, without its padding."""
        return encryption.output[self.head : self.head + len(encryption.input)]

    def body_blocks(self, encryption: Call) -> list[bytes]:
        return split(self.body(encryption), self.block)

    def chain_blocks(self, encryption: Call) -> int:
        """How many blocks each chain takes, as step 1 of `cc` deals them."""
        setup, size = encryption.setup, len(encryption.input)
        padded = self.pads and not setup.no_pad
        blocks = size // self.block + 1 if padded else ceil_div(size, self.block)
        return ceil_div(blocks, setup.processes if self.has_chains else 1)

    def plaintext(self, call: Call, index: int, whose: str = "") -> Excerpt:
        """Block `index`, from 0, of a call's plaintext. Labels count from 1."""
        side: Literal["input", "output"] = "input" if call.direction == "encrypt" else "output"
        label = f"{whose} plaintext {index + 1:,}".strip()
        return Excerpt(label, call, side, index * self.block, self.block)

    def ciphertext(self, call: Call, index: int, whose: str = "") -> Excerpt:
        """The same for the block that stands for it."""
        side: Literal["input", "output"] = "output" if call.direction == "encrypt" else "input"
        label = f"{whose} ciphertext {index + 1:,}".strip()
        return Excerpt(label, call, side, self.head + index * self.block, self.block)
