"""The Python API. Each call checks its arguments and hands a plan and its storage to the runner."""

import io
import warnings
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Literal, Never, Self, SupportsIndex

from ..common import _native
from ..common.arguments import Path, readable, writable
from ..common.formats import codec
from ..common.formats.secret import Secret
from ..common.modes.base import DirectCall, Job, Mode, Plan, Request, check_processes
from ..common.modes.sector_cbc import SECTOR_SIZE
from ..common.storage.files import File
from ..common.storage.locations import Location, file_at, storage_at
from ..common.storage.memory import Memory, Nowhere
from ..common.watcher import Watcher
from .files.keyrings import AgeKeys, Keys, keyring_for, secret_for
from .runtime.config import ExecutorConfig
from .runtime.runner import Runner

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from ..common.modes.own.block_mode import BlockMode
    from .files.supervision import Cancel, Progress


class _Warnings(Watcher):
    def warn(self, message: str) -> None:
        warnings.warn(message, RuntimeWarning, stacklevel=1)


class Coordinator:
    """Splits jobs among threads, local workers, a cluster or Dask. All give the same bytes.

    Name at most one place; the default is a thread for each core. Use it in a `with` block, or call
    `close`. Threads may share it: their jobs run side by side. Failures raise `CounterchainError`.

    `check` says how much of workers' work to check: by default all, but none in the raw calls.

    A call that writes a file returns once that is on the disk, unless `sync` is false. It refuses
    an output that looks like a mistake, such as a key file, unless `force` is true.

    The file calls tell `progress(done, total)` of each step. Once `cancel`, a `threading.Event`, is
    set, they raise at the next step, and leave no output.
    """

    def __init__(
        self,
        *,
        threads: SupportsIndex | None = None,
        workers: SupportsIndex | None = None,
        cluster: Path | None = None,
        dask: str | None = None,
        shared: Path | None = None,
        dask_plaintext: bool = False,
        check: Literal["all", "sample", "none"] | None = None,
    ) -> None:
        config = ExecutorConfig.checked(
            threads, workers, cluster, dask, shared, dask_plaintext, check
        )
        self._runner = Runner(config.open, _Warnings(), config.shared, config.check)
        self._runner.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Wait for any jobs, then stop the threads or local workers, and disconnect."""
        self._runner.close()

    def encrypt_file(
        self,
        source: Location,
        output: Location,
        *,
        key: Keys | None = None,
        passphrase: str | None = None,
        recipients: AgeKeys | None = None,
        processes: SupportsIndex | None = None,
        sync: bool = True,
        force: bool = False,
        progress: "Progress | None" = None,
        cancel: "Cancel | None" = None,
    ) -> None:
        """Encrypt and authenticate a file. The secrets are as for `counterchain.encrypt`."""
        ends = storage_at(source, "source"), storage_at(output, "output", sync, force)
        keyring = keyring_for(key, passphrase, ends[1], recipients=recipients, input=ends[0])
        plan = partial(codec.encrypt, keyring=keyring, processes=check_processes(processes))
        self._runner.run(_supervised(plan, progress, cancel), *ends, ciphertext=True)

    def decrypt_file(
        self,
        source: Location,
        output: Location,
        *,
        key: Keys | None = None,
        passphrase: str | None = None,
        identities: AgeKeys | None = None,
        offset: SupportsIndex | None = None,
        length: SupportsIndex | None = None,
        salvage: bool = False,
        sync: bool = True,
        force: bool = False,
        progress: "Progress | None" = None,
        cancel: "Cancel | None" = None,
    ) -> None:
        """Decrypt a file. A path appears, or is replaced, only if all of it is authentic.

        `offset` and `length` ask for a part of the plaintext, and only that is read and checked.
        To `salvage` is to write all that is authentic, and then raise if the file is damaged.
        """
        sealed, plain = storage_at(source, "source"), storage_at(output, "output", sync, force)
        keyring = keyring_for(key, passphrase, plain, identities=identities, input=sealed)
        device, rescue = sealed.is_device, None
        plan: Callable[[Job], None]
        if offset is not None or length is not None:
            from .files.ranges import range_plan

            plan, sealed = range_plan(keyring, offset, length, salvage, device), sealed.seeking()
        elif salvage:
            from .files.salvage import Salvage

            plan = rescue = Salvage(keyring, device, plain.force)
        else:
            plan = partial(
                codec.decrypt, keyring=keyring, on_device=device, measure=plain.is_device
            )
        self._runner.run(_supervised(plan, progress, cancel), sealed, plain)
        if rescue and rescue.damage:
            raise rescue.damage

    def verify_file(
        self,
        source: Location,
        *,
        key: Keys | None = None,
        passphrase: str | None = None,
        identities: AgeKeys | None = None,
        against: Location | None = None,
        progress: "Progress | None" = None,
        cancel: "Cancel | None" = None,
    ) -> None:
        """Raise `AuthenticationError` unless the whole file is authentic.

        Given a plaintext to check `against`, raise too unless the file decrypts to just that.
        """
        storage, keep = storage_at(source, "source"), against is not None
        inputs, output = {"input": storage}, Nowhere()
        if against is not None:
            from ..common.storage.comparison import Comparison

            inputs["plaintext"] = storage_at(against, "against")
            output = Comparison(inputs["plaintext"], storage)
        keyring = keyring_for(
            key, passphrase, output, recipients=None, identities=identities, **inputs
        )
        plan = partial(codec.decrypt, keyring=keyring, keep=keep, on_device=storage.is_device)
        self._runner.run(_supervised(plan, progress, cancel), storage, output)

    def encrypt_disk(
        self,
        source: Location,
        output: Path | File,
        *,
        key: Path | bytes | None = None,
        passphrase: str | None = None,
        sector_size: SupportsIndex = SECTOR_SIZE.default,
        sync: bool = True,
        force: bool = False,
    ) -> None:
        """Encrypt a disk image, keeping its size. Nothing detects tampering with the result.

        It also writes the side file, `output` + ".ccdisk". Losing that file loses the data.
        """
        from .disk import convert

        storage, image = storage_at(source, "source"), file_at(output, "output", sync, force)
        secret = secret_for(key, passphrase, image, input=storage)
        plan, image = convert.encryption(image, secret, sector_size)
        self._runner.run(plan, storage, image, ciphertext=True)

    def decrypt_disk(
        self,
        source: Path | File,
        output: Location,
        *,
        key: Path | bytes | None = None,
        passphrase: str | None = None,
        side_file: Path | None = None,
        sync: bool = True,
        force: bool = False,
    ) -> None:
        """Undo `encrypt_disk`. Name the `side_file` if it is not beside the image."""
        from .disk import convert, volume

        image, storage = file_at(source, "source"), storage_at(output, "output", sync, force)
        secret = secret_for(key, passphrase, storage, input=image)
        unlocked = volume.Volume.unlock(image, secret, side_file)
        unlocked.guard_against(storage)
        self._runner.run(convert.decryption(unlocked), image, storage)

    def encrypt_raw(
        self,
        data: "Buffer",
        *,
        mode: "str | BlockMode | None" = None,
        key: "Buffer | None" = None,
        cipher: str | None = None,
        iv: "Buffer | None" = None,
        processes: SupportsIndex | None = None,
        no_pad: bool = False,
        backend: str | None = None,
        insecure: bool = False,
        sector_size: SupportsIndex | None = None,
        first_sector: SupportsIndex | None = None,
        buffer_size: SupportsIndex | None = None,
        out: "Buffer | None" = None,
        **others: Never,
    ) -> bytes | memoryview:
        """A mode's exact bytes. Only `ccm` authenticates them: this is for study.

        The keywords are the options of `counterchain raw`, and `mode` and `key` are required. A
        mode is a built-in one's name, or a `BlockMode`. The result is bytes or, given a large
        enough writable buffer as `out`, a view of what it filled.
        """
        settings = _given(others, sector_size, first_sector, buffer_size)
        chosen, request = raw_preparer()(
            mode, key, cipher, iv, processes, no_pad, backend, insecure, **settings
        )
        return self._in_memory(chosen.encrypt, chosen.encrypt_directly, request, data, out)

    def decrypt_raw(
        self,
        data: "Buffer",
        *,
        mode: "str | BlockMode | None" = None,
        key: "Buffer | None" = None,
        cipher: str | None = None,
        iv: "Buffer | None" = None,
        processes: SupportsIndex | None = None,
        no_pad: bool = False,
        backend: str | None = None,
        insecure: bool = False,
        sector_size: SupportsIndex | None = None,
        first_sector: SupportsIndex | None = None,
        buffer_size: SupportsIndex | None = None,
        out: "Buffer | None" = None,
        **others: Never,
    ) -> bytes | memoryview:
        """Undo `encrypt_raw`, given the same keywords. `cc` needs no `iv` or `processes`."""
        settings = _given(others, sector_size, first_sector, buffer_size)
        chosen, request = raw_preparer()(
            mode, key, cipher, iv, processes, no_pad, backend, insecure, **settings
        )
        return self._in_memory(chosen.decrypt, chosen.decrypt_directly, request, data, out)

    def _in_memory(
        self,
        plan: Plan,
        direct_call: DirectCall | None,
        request: Request,
        data: "Buffer",
        out: "Buffer | None",
    ) -> bytes | memoryview:
        source, target = readable(data), None if out is None else writable(out)
        output = Memory(target)
        if target is not None and _native.overlaps(source, target):
            result = self._in_memory(plan, direct_call, request, source, None)
            output.allocate(len(result))[:] = result
        elif direct_call and self._runner.allows_direct_call(request, len(source)):
            direct_call(request, source, output.allocate)
        else:
            self._runner.run(lambda job: plan(job, request), Memory(source), output, check="none")
        return output.contents()


@cache
def raw_preparer() -> Callable[..., tuple[Mode, Request]]:
    """The registry's `prepare`, imported late: it loads every mode, and file calls need none."""
    from ..common.modes.registry import prepare

    return prepare


def _supervised(
    plan: Callable[[Job], None], progress: "Progress | None", cancel: "Cancel | None"
) -> Callable[[Job], None]:
    if progress is None and cancel is None:
        return plan
    from .files.supervision import supervised

    return supervised(plan, progress, cancel)


def _given(
    others: Mapping[str, SupportsIndex | None],
    sector_size: SupportsIndex | None,
    first_sector: SupportsIndex | None,
    buffer_size: SupportsIndex | None,
) -> Mapping[str, SupportsIndex | None]:
    """The modes' own settings. Usually there are none, and checking would slow a short call."""
    if sector_size is None and first_sector is None and buffer_size is None:
        return others
    named = {"sector_size": sector_size, "first_sector": first_sector, "buffer_size": buffer_size}
    return {**others, **named}


def open_disk(
    path: Path,
    mode: str = "rb",
    *,
    key: Path | bytes | None = None,
    passphrase: str | None = None,
    side_file: Path | None = None,
    sync: bool = True,
) -> io.RawIOBase:
    """Open the plaintext of an image from `encrypt_disk` as a seekable file: "rb" or "r+b".

    A call touches only the sectors that it needs. The size is fixed, so a write that would pass the
    end raises `CounterchainError` and changes nothing. Closing it syncs what was written.
    """
    from .disk import image_file, volume

    image = file_at(path, "path", sync)
    unlocked = volume.Volume.unlock(image, Secret.of(key, passphrase), side_file)
    return image_file.ImageFile(unlocked, mode)
