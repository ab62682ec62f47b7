"""How a request to stop reaches the main thread, and ends the system call that it waits in."""

import signal
import sys

if sys.platform == "win32":
    import ctypes
    import time
    from ctypes import wintypes

    SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGBREAK

    _CTRL_C, _CTRL_BREAK = 0, 1
    _STANDARD_INPUT, _STANDARD_OUTPUT = -10, -11
    _CLOSING_SECONDS = 5
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.GetStdHandle.restype = wintypes.HANDLE
    _kernel.CancelIoEx.argtypes = wintypes.HANDLE, wintypes.LPVOID
    _owns_console = False

    def _on_console_event(event: int) -> bool:
        """Windows calls this on a new thread."""
        send(0, signal.SIGINT if event == _CTRL_C else signal.SIGBREAK)
        if event not in (_CTRL_C, _CTRL_BREAK):  # The window is closing: to return is to be killed.
            time.sleep(_CLOSING_SECONDS)
        return True

    _handler = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)(_on_console_event)

    def own_console() -> None:
        """For a whole program: let signals end a wait for standard input or output too."""
        global _owns_console
        _owns_console = bool(_kernel.SetConsoleCtrlHandler(_handler, True))

    def send(main_thread: int, number: int) -> None:
        signal.raise_signal(number)
        for stream in (_STANDARD_INPUT, _STANDARD_OUTPUT) if _owns_console else ():
            _kernel.CancelIoEx(_kernel.GetStdHandle(stream), None)

    def leave_to_main_thread() -> None:
        """No thread but the main one is ever interrupted here."""

    def stop_listening() -> None:
        """Python cannot be called from a new thread while it exits."""
        _kernel.SetConsoleCtrlHandler(_handler, False)

else:
    SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP

    def own_console() -> None:
        """A signal ends any wait here."""

    def send(main_thread: int, number: int) -> None:
        signal.pthread_kill(main_thread, number)

    def leave_to_main_thread() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)

    stop_listening = leave_to_main_thread
