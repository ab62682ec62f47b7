"""Objects as the input and the output of a coordinator that moves the data itself."""

import gc
import io
import random
import signal
import subprocess
import sys

import counterchain
import pytest
from counterchain import AuthenticationError, CounterchainError
from counterchain.common.storage.locations import storage_at
from counterchain.common.storage.remote import upload
from counterchain.experiments.bench import memory, seaweed
from support.commands import command, fail, run, wait_until
from support.hosts import free_ports
from support.s3 import in_turn

KEY, MIB = bytes(range(32)), 1 << 20
DATA = random.Random(0).randbytes(17 * MIB + 5)
SEALED = counterchain.encrypt(DATA, key=KEY)


@pytest.mark.parametrize("size", [0, 1, 8 * MIB, len(DATA)])
def test_an_object_goes_there_and_back(threads, place, size):
    threads.encrypt_file(place.put("plain", DATA[:size]), place.url("sealed"), key=KEY)
    assert counterchain.decrypt(place.get("sealed"), key=KEY) == DATA[:size]
    threads.decrypt_file(place.url("sealed"), place.url("opened"), key=KEY)
    assert place.get("opened") == DATA[:size]
    assert not place.uploads()


def test_the_commands_take_urls(place, key_file):
    plain, sealed = place.put("a b+c?ü", DATA), place.url("sealed")
    run("encrypt", "-k", key_file, "-o", sealed, input=DATA)
    run("verify", "-k", key_file, sealed, "--against", plain)
    assert f"{len(DATA):,} bytes" in run("inspect", sealed).stdout.decode()
    assert run("decrypt", "-k", key_file, sealed, "--offset", "9M", "--length", 9).stdout in DATA


def test_raw_takes_urls_and_a_disk_image_cannot_be_one(threads, place, key_file):
    plain, options = place.put("plain", DATA), ["--mode", "cc", "--iv-hex", bytes(16).hex()]
    run("raw", "encrypt", *options, "--key-hex", KEY.hex(), plain, "-o", place.url("raw"))
    assert place.get("raw") == threads.encrypt_raw(DATA, mode="cc", key=KEY, iv=bytes(16))
    assert "cannot be a URL" in fail("disk", "encrypt", "-k", key_file, "-o", place.url("image"))


@pytest.mark.parametrize("executor", ["threads", "workers"])
def test_a_job_makes_few_requests(place, relay, request, executor):
    opened = io.BytesIO()
    request.getfixturevalue(executor).decrypt_file(place.put("sealed", SEALED), opened, key=KEY)
    assert opened.getvalue() == DATA
    assert relay.requests["GET"] <= 7
    assert relay.carried == len(SEALED)


def test_a_part_of_an_object_costs_only_its_segment(place, relay):
    with counterchain.open(place.put("sealed", SEALED), key=KEY) as file:
        file.seek(9 * MIB)
        assert file.read(10) == DATA[9 * MIB :][:10]
    assert relay.carried < 5 * MIB


@pytest.mark.parametrize("size", [100, len(DATA)])
def test_busy_servers_and_cut_connections_are_tried_again(threads, place, relay, size):
    # If the answer that names a new upload is lost, nobody can abort that one.
    relay.fault = in_turn("503", "cut request", "cut reply", spare=[("begin", "cut reply")])
    threads.encrypt_file(place.put("plain", DATA[:size]), place.url("sealed"), key=KEY)
    assert counterchain.decrypt(place.get("sealed"), key=KEY) == DATA[:size]
    assert len(relay.faults) == 3
    assert not place.uploads()


@pytest.mark.parametrize(
    ("kind", "fault", "words"),
    [("part", "503", "SlowDown"), ("complete", "cut request", "keeps breaking")],
)
def test_a_lasting_fault_leaves_the_old_object(threads, place, relay, kind, fault, words):
    relay.fault = lambda request: request.kind == kind and fault
    with pytest.raises(CounterchainError, match=f"cannot write s3://.*{words}"):
        threads.encrypt_file(io.BytesIO(DATA), place.put("out", b"old"), key=KEY)
    assert (place.get("out"), place.uploads()) == (b"old", [])


@pytest.mark.parametrize("replacement", [bytes(len(DATA)), b"short"], ids=["as long", "shorter"])
def test_an_input_that_changes_is_caught(threads, place, relay, replacement):
    def replace(request):
        if request.kind == "GET" and relay.requests["GET"] == 3:
            place.put("plain", replacement)

    relay.fault = replace
    with pytest.raises(CounterchainError, match="plain changed while it was being read"):
        threads.encrypt_file(place.put("plain", DATA), place.url("sealed"), key=KEY)
    assert (place.objects(), place.uploads()) == (["plain"], [])


def test_a_damaged_object_gives_no_plaintext(threads, place):
    with pytest.raises(AuthenticationError, match="segment 4 fails"):
        threads.decrypt_file(place.put("bad", SEALED[:-1] + b"?"), place.url("out"), key=KEY)
    assert (place.objects(), place.uploads()) == (["bad"], [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_aborts_the_upload(place, key_file, number):
    arguments = command("encrypt", "-k", key_file, "-o", place.url("out"))
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        wait_until(lambda: job.stdin.write(DATA) and place.uploads())
        job.send_signal(number)
        assert job.wait() != 0
        assert b"Traceback" not in job.stderr.read()
    assert (place.objects(), place.uploads()) == ([], [])


def test_an_output_that_is_dropped_is_aborted(place):
    output = storage_at(place.url("out"), "output").open_output()
    output.write(0, DATA)
    assert (place.objects(), len(place.uploads())) == ([], 1)
    del output
    gc.collect()
    assert (place.objects(), place.uploads()) == ([], [])


def test_the_usual_mistakes_are_refused(threads, place, key_file):
    plain, key = place.put("plain", b"x"), place.put("key", key_file.read_bytes())
    with pytest.raises(CounterchainError, match="are the same"):
        threads.encrypt_file(plain, plain, key=KEY)
    with pytest.raises(CounterchainError, match="would lose what it opens"):
        threads.encrypt_file(plain, key, key=KEY)
    threads.encrypt_file(plain, key, key=KEY, force=True)


BAD = {
    "there is no such bucket": ("s3://absent/a", "s3://absent/b", {}),
    "there is no such object": ("{}absent", None, {}),
    "is a bucket or a prefix": ("{}folder", "{}folder/", {}),
    "there are no credentials": ("{}folder/a", "{}b", {"AWS_ACCESS_KEY_ID": ""}),
    "the secret access key is wrong": ("{}folder/a", "{}b", {"AWS_SECRET_ACCESS_KEY": "hush"}),
    "does not know the access key": ("{}folder/a", "{}b", {"AWS_ACCESS_KEY_ID": "hush"}),
    "access is denied": (None, "{}b", {"AWS_ACCESS_KEY_ID": seaweed.READER}),
    "has credentials in it": ("s3://me:hu/sh@bucket/a", "s3://me:hush@bucket/a", {}),
    "does not answer": ("{}a", "{}b", {"AWS_ENDPOINT_URL": "http://me:hush@127.0.0.1:{}"}),
    "could not be found": ("{}a", "{}b", {"AWS_PROFILE": "absent"}),
}


@pytest.mark.parametrize("words", BAD)
def test_bad_input_gets_a_clear_error(threads, place, relay, monkeypatch, words):
    source, output, environment = BAD[words]
    place.put("folder/a", b"x")
    for name, value in environment.items():
        monkeypatch.setenv(name, value.format(*free_ports(1)))
    jobs = [(source.format(place.url("")), io.BytesIO())] if source else []
    jobs += [(io.BytesIO(b"x"), output.format(place.url("")))] if output else []
    for job in jobs:
        with pytest.raises(CounterchainError, match=words) as caught:
            threads.encrypt_file(*job, key=KEY)
        assert caught.value.hint
        assert "hush" not in str(caught.value).replace("/", "")


def test_the_settings_of_fsspec_count(threads, place, server, relay, monkeypatch):
    monkeypatch.setattr("fsspec.config.conf", {"s3": {"endpoint_url": server.endpoint}})
    threads.encrypt_file(io.BytesIO(b"x"), place.url("out"), key=KEY)
    assert (place.objects(), relay.requests) == (["out"], {})


def test_parts_too_large_for_memory_wait_on_disk(place, relay, monkeypatch):
    monkeypatch.setattr(upload, "_MEMORY_BYTES", MIB)
    relay.fault = in_turn("503")
    with storage_at(place.url("out"), "output").open_output() as output:
        output.write(0, DATA)
        output.commit()
    assert place.get("out") == DATA


def test_memory_stays_low_with_the_parts_of_a_terabyte(server, place, key_file, tmp_path):
    """The coordinator is told to expect that much."""
    program = (
        "from counterchain.common.storage.remote.upload import Upload;"
        "reserve = Upload.reserve; Upload.reserve = lambda self, _: reserve(self, 10**12);"
        "from counterchain.coordinator.cli import main; main()"
    )
    zeros = memory.sparse_file(tmp_path / "zeros", 250 * MIB)
    arguments = ["encrypt", "-k", key_file, zeros, "-o", place.url("out")]
    environment = [f"{name}={value}" for name, value in server.environment.items()]
    usage = memory.usage_of(["env", "-i", *environment, sys.executable, "-c", program, *arguments])
    assert usage.peak_bytes < 200e6
    assert place.objects() == ["out"]
