"""Asks for a passphrase on the terminal."""

from ...common.errors import CounterchainError
from ...common.formats import keys
from ...common.platform.console import printable
from ...common.platform.keyboard import unseen_typing


def ask_passphrase(purpose: str, confirm: bool, question: str = "Passphrase") -> str:
    def ask(question: str) -> str:
        screen.write(f"[{printable(purpose)}] {printable(question)}: ")
        screen.flush()
        try:
            if not (line := keyboard.readline()):
                raise EOFError
        finally:
            screen.write("\n")
            screen.flush()
        return line.removesuffix("\n")

    try:
        with unseen_typing() as (keyboard, screen):
            passphrase = ask(question)
            keys.passphrase_bytes(passphrase)
            if confirm and ask("The same again") != passphrase:
                raise CounterchainError("the two passphrases differ", "try again")
    except (OSError, EOFError, UnicodeError):
        raise CounterchainError(
            "cannot read a passphrase from the terminal", "use --passphrase-file FILE"
        ) from None
    return passphrase
