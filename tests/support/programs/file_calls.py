"""A user's program for files, images and errors. It works in the empty folder that it is given.

It prints how each refused call was refused.
"""

import io
import json
import os
import sys
from pathlib import Path

from counterchain.coordinator import Coordinator, CounterchainError, open_disk

KEY, WRONG, PLAIN = bytes(range(32)), bytes(32), bytes(range(256)) * 64
NOWHERE = dict.fromkeys(["threads", "workers", "cluster", "dask", "shared"])


def check_calls(c, path, **secret):
    """Paths are made by `path`."""
    c.encrypt_file(source=path("plain"), output=path("sealed"), processes=None, **secret)
    c.verify_file(source=path("sealed"), **secret)
    c.decrypt_file(source=path("sealed"), output=path("opened"), **secret)
    assert Path("opened").read_bytes() == PLAIN

    c.encrypt_disk(source=path("plain"), output=path("image"), sector_size=1024, **secret)
    with open_disk(path=path("image"), mode="r+b", side_file=None, **secret) as disk:
        assert isinstance(disk, io.RawIOBase)
        assert disk.write(b"new") == 3
    os.rename("image.ccdisk", "side")
    c.decrypt_disk(source=path("image"), output=path("opened"), side_file=path("side"), **secret)
    assert Path("opened").read_bytes() == b"new" + PLAIN[3:]


def refusal(call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except CounterchainError as error:
        assert error.message and isinstance(error.hint, str)
        return type(error).__name__
    raise AssertionError(f"{call.__name__} accepted {keywords}")


os.chdir(sys.argv[1])
Path("plain").write_bytes(PLAIN)
Path("key").write_text(KEY.hex())
with Coordinator(**NOWHERE, dask_plaintext=False) as c:
    check_calls(c, str, key=None, passphrase="correct horse")
    check_calls(c, Path, key=Path("key"), passphrase=None)
with Coordinator(workers=2) as c:
    check_calls(c, str, key=KEY)

c = Coordinator(threads=2)
with open_disk("image", "r+b", key="key", side_file="side") as disk:
    refusals = {
        "wrong key": refusal(c.decrypt_file, "sealed", "opened", key=WRONG),
        "wrong image key": refusal(open_disk, "image", key=WRONG, side_file="side"),
        "wrong tag": refusal(c.decrypt_raw, PLAIN, mode="ccm", key=KEY, iv=bytes(12)),
        "no file": refusal(c.verify_file, "missing", key=KEY),
        "no secret": refusal(c.verify_file, "sealed"),
        "no mode": refusal(c.encrypt_raw, PLAIN, mode=None, key=KEY),
        "no key": refusal(c.decrypt_raw, PLAIN, mode="cc", key=None),
        "insecure": refusal(c.encrypt_raw, PLAIN, mode="ecb", key=KEY, insecure=None),
        "stray setting": refusal(c.encrypt_raw, PLAIN, mode="cc", key=KEY, sector_size=512),
        "past the end": refusal(disk.write, PLAIN + b"!"),
    }
c.close()
print(json.dumps(refusals))
