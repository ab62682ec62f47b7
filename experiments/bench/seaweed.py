"""A real S3 server, SeaweedFS, on loopback and with credentials that are good for nothing else."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ...common.errors import CounterchainError
from .workspace import free_ports

BUCKET = "bucket"
WRITER, READER, SECRET = "dummy-writer", "dummy-reader", "dummy-secret"

_HOST = "127.0.0.1"
_SERVICES = "master", "volume", "filer", "s3"
_START_SECONDS = 60


class Server(NamedTuple):
    endpoint: str

    @property
    def environment(self) -> dict[str, str]:
        """Leads a program to this server, and keeps it from looking for other credentials."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": WRITER,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "FSSPEC_CONFIG_DIR": os.devnull,
            "no_proxy": _HOST,
        }

    @property
    def whole_environment(self) -> dict[str, str]:
        """This process's, without any setting that could lead to another server."""
        return {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("AWS_", "FSSPEC_", "RCLONE_"))
        } | self.environment

    def client(self) -> Any:
        import botocore.config
        import botocore.session

        config = botocore.config.Config(
            retries={"total_max_attempts": 1}, proxies={}, defaults_mode="legacy"
        )
        return botocore.session.Session().create_client(
            "s3",
            "us-east-1",
            endpoint_url=self.endpoint,
            aws_access_key_id=WRITER,
            aws_secret_access_key=SECRET,
            config=config,
        )


@contextmanager
def running(folder: Path) -> Iterator[Server]:
    """With an empty `BUCKET`. It keeps its data and its log in `folder`."""
    (users := folder / "users.json").write_text(json.dumps({"identities": _users()}))
    flags = [f"-{name}.port{kind}" for name in _SERVICES for kind in ("", ".grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    command = ["weed", "-logtostderr", "server", "-s3", f"-dir={folder}", f"-s3.config={users}"]
    command += [f"-ip={_HOST}", f"-ip.bind={_HOST}", "-master.telemetry=false"]
    command += ["-master.peers=none", "-s3.port.iceberg=0", "-volume.minFreeSpace=0"]
    command += ["-volume.max=100", "-master.volumeSizeLimitMB=4096"]
    command += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    command += [f"{flag}={port}" for flag, port in ports.items()]
    server = Server(f"http://{_HOST}:{ports['-s3.port']}")
    with (folder / "log").open("w+") as log:
        process = subprocess.Popen(
            command, stdout=log, stderr=log, cwd=folder, env=server.whole_environment
        )
        try:
            if not _answers(server, process):
                log.seek(0)
                raise CounterchainError(f"weed did not start: {log.read()[-500:]}", "fix that")
            yield server
        finally:
            process.kill()
            process.wait()
            for port in ports.values():  # No option moves these into its folder.
                for left in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                    left.unlink(missing_ok=True)


def _users() -> list[object]:
    return [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": actions}
        for key, actions in [(WRITER, ["Admin"]), (READER, ["Read", "List"])]
    ]


def _answers(server: Server, process: subprocess.Popen[bytes]) -> bool:
    """Wait until it can store an object, which comes later than its first answer."""
    client, deadline = server.client(), time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(Exception):
            client.create_bucket(Bucket=BUCKET)
        with suppress(Exception):
            client.put_object(Bucket=BUCKET, Key="first", Body=bytes(4096))
            client.delete_object(Bucket=BUCKET, Key="first")
            return True
        time.sleep(0.1)
    return False
