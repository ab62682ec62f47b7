"""What macOS's loader would read in a 64-bit Mach-O file, as <mach-o/loader.h> lays it out."""

import struct

MAGIC, ARM64, DYLIB, BUNDLE = 0xFEEDFACF, 0x0100000C, 6, 8
SYMTAB, LOAD_DYLIB, CODE_SIGNATURE, BUILD_VERSION, DYLD_INFO = 0x2, 0xC, 0x1D, 0x32, 0x80000022
EXPORTED = 0xF
# The opcodes that bind symbols, and how many LEB128 numbers follow those that have any.
LIBRARY, LIBRARY_BY_NUMBER, NO_LIBRARY, SYMBOL, BIND = 1, 2, 3, 4, range(9, 13)
OPERANDS = {2: 1, 6: 1, 7: 1, 8: 1, 10: 1, 12: 2}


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
        table, count, names = self._numbers(*self.commands(SYMTAB), 3)
        symbols = struct.iter_unpack("<IB11x", self._data[table:][: 16 * count])
        return {self._text(names + name) for name, kind in symbols if kind == EXPORTED}

    def left_to_look_up(self):
        """The symbols that name no library, and which the process must therefore have."""
        _, _, bind, bind_size, _, _, lazy, lazy_size = self._numbers(*self.commands(DYLD_INFO), 8)
        return {*self._homeless(bind, bind + bind_size), *self._homeless(lazy, lazy + lazy_size)}

    def _homeless(self, at, end):
        symbol, has_library = None, False
        while at < end:
            opcode, at = self._data[at] >> 4, at + 1
            if opcode in (LIBRARY, LIBRARY_BY_NUMBER, NO_LIBRARY):
                has_library = opcode != NO_LIBRARY
            elif opcode == SYMBOL:
                symbol = self._text(at)
                at += len(symbol) + 1
            elif opcode in BIND and not has_library:
                yield symbol
            for _ in range(OPERANDS.get(opcode, 0)):
                while self._data[at] & 0x80:
                    at += 1
                at += 1

    def _numbers(self, command, count):
        return struct.unpack_from(f"<{count}I", self._data, command + 8)

    def _text(self, at):
        return self._data[at : self._data.index(0, at)].decode()
