"""Public and private keys as people keep them, and several secrets for one file."""

import base64
import io
import re
from pathlib import Path

import pyrage
import pytest
from counterchain import AuthenticationError, CounterchainError, decrypt, encrypt
from counterchain.common.formats import keys
from counterchain.common.formats.header import with_checksum
from counterchain.common.formats.header_versions import HEADER_SIZES, parse_header
from counterchain.common.formats.keyring import MAX_KEYS, MAX_RECIPIENTS, Keyring
from counterchain.common.formats.secret import Argon2Parameters, Secret
from cryptography.hazmat.primitives.asymmetric.padding import MGF1, OAEP
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from support import file_vectors, reference
from support.key_pairs import age_pair, ssh_key, ssh_private, ssh_public
from support.vectors import FIXTURES

DATA = b"for your eyes only"
PRIVATE, PUBLIC = age_pair()
SSH_PRIVATE, SSH_PUBLIC = ssh_private("ed25519"), ssh_public("ed25519")
KEY_FILE = keys.new_key_file()
SEALED = encrypt(DATA, recipients=[PUBLIC, SSH_PUBLIC])
SECRET_PARTS = PRIVATE[20:32], SSH_PRIVATE.splitlines()[3][:12], KEY_FILE[-30:-18]
PEM_PUBLIC = (
    ssh_key("ed25519").public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
).decode()
SSH_FORMS = [
    *[("rsa-2048", form) for form in ("OpenSSH", "PEM", "PKCS#8")],
    *[("ed25519", form) for form in ("OpenSSH", "PKCS#8")],
]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content, name="file"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def numbered(count):
    return [bytes([number]) * 32 for number in range(count)]


def refusal(call, data, **secret):
    with pytest.raises(CounterchainError) as caught:
        call(data, **secret)
    assert caught.value.hint
    assert [part for part in SECRET_PARTS if part.lower() in str(caught.value).lower()] == []
    return str(caught.value)


def test_any_one_secret_opens_it_and_a_stranger_reads_it():
    sealed = encrypt(DATA, key=[bytes(32), saved(KEY_FILE)], recipients=[SSH_PUBLIC, PUBLIC])
    for key in bytes(32), "file", (numbered(2)[1], Path("file")):
        assert decrypt(sealed, key=key) == DATA
    for identities in PRIVATE, SSH_PRIVATE, [age_pair()[0], PRIVATE]:
        assert decrypt(sealed, key=numbered(2)[1], identities=identities) == DATA
    assert reference.read_file(sealed, key=keys.read_key("file")) == DATA
    assert reference.read_file(sealed, identity=pyrage.x25519.Identity.from_str(PRIVATE)) == DATA


def test_each_file_has_its_own_salt_and_keys():
    one, other = (encrypt(DATA, key=numbered(2)) for _ in range(2))
    assert one[24:56] != other[24:56]
    assert reference.read_header(one, bytes(32)) != reference.read_header(other, bytes(32))


def test_one_key_writes_version_1_however_often_it_is_given():
    sealed = encrypt(DATA, key=[bytes(32), saved("00" * 32)])
    assert parse_header(sealed, "it").version == 1
    assert decrypt(sealed, key=numbered(3)[::-1], identities=PRIVATE) == DATA
    assert "needs a key, not an identity" in refusal(decrypt, sealed, identities=PRIVATE)


def test_many_files_stretch_a_passphrase_once(monkeypatch):
    hashed, real = [], Argon2Parameters.hash
    monkeypatch.setattr(Argon2Parameters, "hash", lambda *it: hashed.append(it) or real(*it))
    locking, opening = (Keyring([Secret.of(None, "sesame")], many_files=True) for _ in range(2))
    files = [encrypt(DATA, key=locking) for _ in range(3)]
    assert [decrypt(file, key=opening) for file in files] == [DATA] * 3
    assert len(hashed) == 2
    assert len({body[-144:] for file in files for _, body in reference.slots_of(file)}) == 3


@pytest.mark.parametrize(
    ("private", "public", "kind"),
    [(PRIVATE, PUBLIC, pyrage.x25519), (SSH_PRIVATE, SSH_PUBLIC, pyrage.ssh)],
    ids=["age", "ssh"],
)
def test_the_forms_that_python_takes(private, public, kind):
    for recipient in public, public.encode(), saved(public), kind.Recipient.from_str(public):
        for recipients in recipient, [recipient], iter([recipient]):
            assert decrypt(encrypt(DATA, recipients=recipients), identities=private) == DATA
    parsed = kind.Identity.from_buffer(private.encode()) if kind is pyrage.ssh else None
    parsed = parsed or kind.Identity.from_str(private)
    for identity in private, private.encode(), saved(private), "file", parsed:
        for identities in identity, [identity], {identity}:
            assert decrypt(SEALED, identities=identities) == DATA


EDITS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "no last newline": str.strip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "spaces": lambda text: "  " + text.replace("\n", " \t\n  "),
    "comments": lambda text: f"# Zo\u00eb's\n{text}# {ssh_public('ecdsa')}\n",
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_files_survive_editors(edit):
    sealed = encrypt(DATA, recipients=saved(edit(f"{PUBLIC}\n{SSH_PUBLIC} bob@lab\n")))
    for private in f"{PRIVATE}\n", SSH_PRIVATE:
        assert decrypt(sealed, identities=saved(edit(private))) == DATA


def test_an_age_key_may_change_case_and_have_a_comment():
    sealed = encrypt(DATA, recipients=f"{PUBLIC.upper()} # in place of {SSH_PUBLIC}")
    assert decrypt(sealed, identities=saved(f"{PRIVATE.lower()} # mine")) == DATA
    assert "wrong identity" in refusal(decrypt, sealed, identities=SSH_PRIVATE)


def test_one_file_may_hold_identities_of_each_kind():
    file = saved(f"{ssh_private('rsa-2048')}{PRIVATE}\n{SSH_PRIVATE}")
    for public in PUBLIC, SSH_PUBLIC:
        assert decrypt(encrypt(DATA, recipients=public), identities=file) == DATA


@pytest.mark.parametrize(
    "options",
    [
        "restrict,pty",
        'from="10.0.0.1, lab",command="echo \\"a # b\\""',
        f'command="echo {ssh_public("rsa-2048")} >> keys"',
    ],
    ids=["plain", "quoted", "quoting a key"],
)
def test_a_line_of_authorized_keys(options):
    sealed = encrypt(DATA, recipients=f"{options}\t{SSH_PUBLIC} Bob's laptop")
    assert decrypt(sealed, identities=SSH_PRIVATE) == DATA


@pytest.mark.parametrize(("kind", "form"), SSH_FORMS)
def test_an_ssh_key_in_each_form(kind, form):
    sealed = encrypt(DATA, recipients=ssh_public(kind))
    assert decrypt(sealed, identities=ssh_private(kind, form)) == DATA

    passphrase = " cafe\u0301 "  # SSH takes it as it is.
    file = saved(ssh_private(kind, form, passphrase).replace("\n", "\r\n"))
    assert decrypt(sealed, identities=file, passphrase=passphrase) == DATA
    assert "file is protected" in refusal(decrypt, sealed, identities=file)
    with pytest.raises(AuthenticationError, match="wrong passphrase for the identity file"):
        decrypt(sealed, identities=file, passphrase="barley")


def cases(*pairs):
    return [pytest.param(*pair, id=pair[-1]) for pair in pairs]


@pytest.mark.parametrize(
    ("text", "complaint"),
    cases(
        (PRIVATE, "is a private key"),
        (f"# public key: {PUBLIC}\n{PRIVATE}\n", "line 2 of .* is a private key"),
        (SSH_PRIVATE, "is a private key"),
        ("PuTTY-User-Key-File-3: ssh-ed25519", "is a private key"),
        (KEY_FILE, "is a counterchain key"),
        (KEY_FILE[-65:], "is not a public key"),
        ("# nobody\n", "holds no public key"),
        (PUBLIC[:-1], "mistyped or cut short"),
        (SSH_PUBLIC[:-8], "mistyped or cut short"),
        (ssh_public("rsa-1024"), "2,048 to 4,096 bits"),
        (ssh_public("ecdsa"), "can only sign"),
        ("age1yubikey1" + "q" * 59, "plug-in"),
        ("age1" + "q" * 52 + "5cu47z", "is no real key"),
        (PEM_PUBLIC, "another format"),
        ("---- BEGIN SSH2 PUBLIC KEY ----", "another format"),
        (f"{PUBLIC} {SSH_PUBLIC}", "two keys"),
        (f"{PUBLIC},{PUBLIC}", "two keys"),
        (f"{SSH_PUBLIC} bob@lab{SSH_PUBLIC}", "two keys"),
    ),
)
def test_what_is_no_recipient(text, complaint):
    for given in text, saved(text):
        assert re.search(complaint, refusal(encrypt, DATA, recipients=given))


@pytest.mark.parametrize(
    ("content", "complaint"),
    cases(
        (PUBLIC, "is a public key"),
        (SSH_PUBLIC, "is a public key"),
        (PEM_PUBLIC, "is a public key"),
        (KEY_FILE, "is a counterchain key"),
        (KEY_FILE[-65:], "is not an identity"),
        ("# nobody\n", "holds no identity"),
        (PRIVATE[:-1], "mistyped or cut short"),
        (SSH_PRIVATE[:-40], "damaged SSH key"),
        (SSH_PRIVATE[:50] + SSH_PRIVATE[90:], "damaged SSH key"),
        (ssh_private("ecdsa"), "cannot decrypt"),
        ("AGE-PLUGIN-YUBIKEY-1QQQ", "plug-in"),
        ("AGE-SECRET-KEY-PQ-1QQQ", "newer kind"),
        ("PuTTY-User-Key-File-3: ssh-ed25519", "PuTTY's format"),
        (PRIVATE.encode("utf-16"), "save it as UTF-8"),
        (file_vectors.age_message(), "not one under a passphrase"),
    ),
)
def test_what_is_no_identity(content, complaint):
    assert complaint in refusal(decrypt, SEALED, identities=saved(content))


@pytest.mark.parametrize(
    ("text", "complaint"),
    cases(
        (PRIVATE, "identities="), (PUBLIC, "recipients="), (SSH_PRIVATE, "SSH"), (SSH_PUBLIC, "SSH")
    ),
)
def test_what_is_no_key(text, complaint):
    assert complaint in refusal(encrypt, DATA, key=saved(text))


@pytest.mark.parametrize(
    "text",
    [PRIVATE, SSH_PRIVATE, KEY_FILE, KEY_FILE[-65:-1], PUBLIC, SSH_PUBLIC],
    ids=["age", "ssh", "key", "hex", "age public", "ssh public"],
)
def test_a_key_in_place_of_a_files_name_is_not_repeated(text):
    assert "looks like a" in refusal(encrypt, DATA, key=text)
    assert "looks like a" in refusal(encrypt, DATA, recipients=Path(text))
    if text not in (PRIVATE, SSH_PRIVATE):
        assert "looks like a" in refusal(decrypt, SEALED, identities=text)


def test_arguments_that_are_mixed_up():
    identity = pyrage.x25519.Identity.from_str(PRIVATE)
    assert "is a private key" in refusal(encrypt, DATA, recipients=identity)
    assert "is a public key" in refusal(decrypt, SEALED, identities=identity.to_public())
    assert "pathlib.Path" in refusal(encrypt, DATA, recipients=str(saved(PUBLIC)))
    assert "a secret is needed" in refusal(encrypt, DATA, recipients=[], key=[])
    assert "cannot be given with" in refusal(encrypt, DATA, recipients=PUBLIC, passphrase="a")


def test_a_wrong_secret_is_told_what_fits():
    *given, wrong = numbered(3)
    said = refusal(decrypt, encrypt(DATA, key=given, recipients=PUBLIC), key=wrong)
    first, second = (reference.key_id(key).hex() for key in given)
    assert said.startswith("wrong key for")
    assert said.endswith(
        f"(it opens with the key with id {first} (key=); or the key with id {second} (key=); "
        "or the identity (identities=) of an age key)"
    )
    assert "; or 12 more" in refusal(decrypt, encrypt(DATA, key=numbered(20)), identities=PRIVATE)


def test_no_output_replaces_an_identity_or_its_recipients(one_thread):
    public, private, ssh = saved(PUBLIC, "pub"), saved(PRIVATE, "age"), saved(SSH_PRIVATE, "ssh")
    for output in private, ssh:
        with pytest.raises(CounterchainError, match="is a private key"):
            one_thread.encrypt_file(io.BytesIO(DATA), output, recipients=public)
        with pytest.raises(CounterchainError, match="same file"):
            one_thread.decrypt_file(io.BytesIO(SEALED), output, identities=output, force=True)
    with pytest.raises(CounterchainError, match="same file"):
        one_thread.encrypt_file(io.BytesIO(DATA), public, recipients=public)
    assert [it.read_text() for it in (public, private, ssh)] == [PUBLIC, PRIVATE, SSH_PRIVATE]


def test_the_largest_keyring_fits():
    given = numbered(MAX_KEYS + 1)
    recipients = [(FIXTURES / "identity-ssh-rsa.pub").read_text()] * (MAX_RECIPIENTS - 1) + [PUBLIC]
    sealed = encrypt(DATA, key=given[1:], recipients=recipients)
    assert len(sealed) in HEADER_SIZES
    assert decrypt(sealed, key=given[-1]) == decrypt(sealed, identities=PRIVATE) == DATA
    assert "the limit is 200" in refusal(encrypt, DATA, key=given)
    assert "the limit is 500" in refusal(encrypt, DATA, recipients=[*recipients, SSH_PUBLIC])


def test_an_rsa_stanza_that_wraps_too_much_is_refused():
    message = pyrage.encrypt(bytes(128), [pyrage.ssh.Recipient.from_str(ssh_public("rsa-2048"))])
    oaep = OAEP(MGF1(SHA256()), SHA256(), b"age-encryption.org/v1/ssh-rsa")
    body = base64.b64encode(ssh_key("rsa-2048").public_key().encrypt(bytes(17), oaep)).rstrip(b"=")
    lines = message.split(b"\n")
    lines[2:8] = re.findall(b".{1,64}", body)
    header = file_vectors.header_v2(file_vectors.slot(3, b"\n".join(lines)))
    assert "wrong identity" in refusal(decrypt, header, identities=ssh_private("rsa-2048"))


@pytest.mark.parametrize(
    "stanzas",
    [
        b"-> a" + b" a" * 25_000 + b"\n\n",
        b"-> " + b"a" * 50_000 + b"\n\n",
        b"-> a\n" + (b"A" * 64 + b"\n") * 800 + b"\n",
        b"-> a\n\n" * 64,
    ],
    ids=["many arguments", "a long one", "a long body", "many stanzas"],
)
def test_a_costly_age_message_never_reaches_age(stanzas):
    message = file_vectors.age_message().replace(b"\n", b"\n" + stanzas, 1)
    header = file_vectors.header_v2(file_vectors.slot(3, message))
    assert "impossible values" in refusal(decrypt, header, identities=PRIVATE)


def test_no_byte_of_the_header_can_change():
    sealed = encrypt(DATA, key=numbered(2), recipients=PUBLIC)
    size = parse_header(sealed, "it").size
    for at in range(size - 4):
        altered = with_checksum(file_vectors.flipped(sealed, at)[: size - 4]) + sealed[size:]
        refusal(decrypt, altered, key=bytes(32))
        refusal(decrypt, altered, identities=PRIVATE)
