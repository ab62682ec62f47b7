"""Running a task on this machine: whose buffers it may overwrite, and on which thread."""

import threading
from contextlib import closing

import pytest
from counterchain.common.tasks import Kernel, Tagging, Task, execute
from counterchain.coordinator.runtime import threads
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from support.jobs import finish, small_task

KEY, IV, PLAINTEXT = bytes(range(32)), bytes(16), bytes(range(256))
CIPHERTEXT = Cipher(algorithms.AES(KEY), modes.CBC(IV)).encryptor().update(PLAINTEXT)


def encryption(buffer, **fields):
    return Task(Kernel("cbc-encrypt", "aes", KEY), IV, (memoryview(buffer),), 256, **fields)


@pytest.mark.parametrize("target", [(), None])
def test_a_callers_input_survives(target):
    buffer = bytearray(PLAINTEXT)
    assert execute(encryption(buffer, target=target)).states == CIPHERTEXT[-16:]
    assert buffer == PLAINTEXT


@pytest.mark.parametrize(
    ("kind", "left"), [(bytearray, CIPHERTEXT), (bytes, PLAINTEXT)], ids=["writable", "read-only"]
)
def test_expendable_input_is_encrypted_in_place_if_it_can_be(kind, left):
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


def run_together(count, work, monkeypatch):
    """Run `count` tasks on as many threads. Each does `work` once all of them have begun."""
    together = threading.Barrier(count, timeout=60)

    def meet(task):
        together.wait()
        work()
        return execute(task)

    monkeypatch.setattr(threads, "execute", meet)
    with closing(threads.Threads(count)) as pool:
        tickets = [pool.submit(small_task(pool.grain)) for _ in range(count)]
        while not all(ticket.outcome for ticket in tickets):
            pool.advance(wait=True)


@pytest.mark.parametrize("count", [2, 3, 8])
def test_the_jobs_own_thread_works_only_as_one_of_two(count, monkeypatch):
    seen = set()
    run_together(count, lambda: seen.add(threading.current_thread()), monkeypatch)
    assert len(seen) == count
    assert (threading.current_thread() in seen) == (count == 2)


def test_a_panic_on_another_thread_ends_the_job(monkeypatch):
    class Panic(BaseException):
        pass

    def panic():
        raise Panic

    with pytest.raises(Panic):
        run_together(3, panic, monkeypatch)


def test_ctrl_c_while_a_thread_starts_leaves_the_pool_usable(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with closing(threads.Threads(3)) as pool:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(threading.Thread, "start", interrupt)
            pool.submit(small_task(pool.grain))
        pool.end_job()
        assert len(finish(pool, small_task(pool.grain)).output) == pool.grain
