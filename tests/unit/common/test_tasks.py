"""Running a task on this machine: whose buffers it may overwrite."""

import pytest
from counterchain.common.kernels import Kernel, Tagging
from counterchain.common.tasks import Task, execute
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

KEY, IV, PLAINTEXT = bytes(range(32)), bytes(16), bytes(range(256))
CIPHERTEXT = Cipher(algorithms.AES(KEY), modes.CBC(IV)).encryptor().update(PLAINTEXT)


def encryption(buffer, tagging=None, **fields):
    return Task(
        Kernel("cbc-encrypt", "aes", KEY, None, tagging), IV, (memoryview(buffer),), 256, **fields
    )


@pytest.mark.parametrize("keep_output", [True, False])
def test_a_callers_input_survives(keep_output):
    buffer = bytearray(PLAINTEXT)
    assert execute(encryption(buffer, keep_output=keep_output)).states == CIPHERTEXT[-16:]
    assert buffer == PLAINTEXT


@pytest.mark.parametrize(
    ("kind", "left"), [(bytearray, CIPHERTEXT), (bytes, PLAINTEXT)], ids=["writable", "read-only"]
)
def test_input_that_may_be_overwritten_is_encrypted_in_place_if_it_can_be(kind, left):
    buffer = kind(PLAINTEXT)
    assert execute(encryption(buffer), may_overwrite=True).output == CIPHERTEXT
    assert buffer == left


@pytest.mark.parametrize(
    ("of_output", "covered"), [(True, CIPHERTEXT), (False, PLAINTEXT)], ids=["output", "input"]
)
def test_tags_cover_what_they_name_even_in_place(of_output, covered):
    task = encryption(bytearray(PLAINTEXT), tagging=Tagging(KEY, 0, of_output))
    expected = AESGCM(KEY).encrypt((1).to_bytes(12), b"", covered)
    assert execute(task, may_overwrite=True).tags == expected
