"""typist.py LINE WORDS: run a command on this console, answer its prompts, and print the screen."""

import ctypes
import msvcrt
import struct
import subprocess
import sys
import time
from ctypes.wintypes import DWORD, HANDLE

kernel, count = ctypes.windll.kernel32, ctypes.byref(DWORD())


def text_on(screen):
    text, handle = ctypes.create_unicode_buffer(1000), HANDLE(msvcrt.get_osfhandle(screen.fileno()))
    assert kernel.ReadConsoleOutputCharacterW(handle, text, len(text) - 1, 0, count)
    return text.value


def type_on(keyboard, line):
    keys = [struct.pack("HiHHHHI", 1, 1, 1, 13 * (c == "\r"), 0, ord(c), 0) for c in line + "\r"]
    handle = HANDLE(msvcrt.get_osfhandle(keyboard.fileno()))
    assert kernel.WriteConsoleInputW(handle, b"".join(keys), len(keys), count)


with open("CONIN$") as keyboard, open("CONOUT$", "w") as screen:
    command, answered = subprocess.Popen([sys.executable, "-m", "counterchain", *sys.argv[2:]]), 0
    while command.poll() is None:
        if text_on(screen).count(":") > answered:
            answered += 1
            type_on(keyboard, sys.argv[1])
        time.sleep(0.02)
    sys.stdout.buffer.write(text_on(screen).encode())
sys.exit(command.returncode)
