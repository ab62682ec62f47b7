"""What macOS's loader would read in a 64-bit Mach-O file, as <mach-o/loader.h> lays it out."""

import struct

MAGIC, ARM64, DYLIB, BUNDLE = 0xFEEDFACF, 0x0100000C, 6, 8
SYMTAB, LOAD_DYLIB, CODE_SIGNATURE, BUILD_VERSION = 0x2, 0xC, 0x1D, 0x32
UNDEFINED, EXPORTED, DYNAMIC_LOOKUP = 0x1, 0xF, 0xFE


class MachO:
    def __init__(self, data):
        self._data, self._commands, at = data, [], 32
        self.magic, self.cpu, _, self.kind, count = struct.unpack_from("<5I", data)
        for _ in range(count):
            command, size = struct.unpack_from("<2I", data, at)
            self._commands.append((command, at))
            at += size

    def commands(self, wanted):
        """Where each load command of a kind starts."""
        return [at for command, at in self._commands if command == wanted]

    def libraries(self):
        return [self._text(at + self._numbers(at, 1)[0]) for at in self.commands(LOAD_DYLIB)]

    def oldest_system(self):
        _, version = self._numbers(*self.commands(BUILD_VERSION), 2)
        return version >> 16, version >> 8 & 255

    def exports(self):
        return {name for name, kind, _ in self._symbols() if kind == EXPORTED}

    def left_to_look_up(self):
        """The symbols that name no library, and which the process must therefore have."""
        wanted = UNDEFINED, DYNAMIC_LOOKUP
        return {name for name, kind, library in self._symbols() if (kind, library) == wanted}

    def _symbols(self):
        table, count, names = self._numbers(*self.commands(SYMTAB), 3)
        for name, kind, library in struct.iter_unpack("<IB2xB8x", self._data[table:][: 16 * count]):
            yield self._text(names + name), kind, library

    def _numbers(self, command, count):
        return struct.unpack_from(f"<{count}I", self._data, command + 8)

    def _text(self, at):
        return self._data[at : self._data.index(0, at)].decode()
