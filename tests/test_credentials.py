"""Content Credentials, which these tests sign under a certificate of their own."""

import datetime
import io
import socket

import c2pa
import pytest
from camera_files import as_a_camera, picture
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import tfforensics

PEM = serialization.Encoding.PEM
SOURCE = "http://cv.iptc.org/newscodes/digitalsourcetype/"


def certificate(name, key, issuer, issuer_key, *extensions):
    def named(text):
        return x509.Name.from_rfc4514_string(f"CN={text},O={text}")

    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    made = x509.CertificateBuilder(
        named(issuer),
        named(name),
        key.public_key(),
        x509.random_serial_number(),
        now - day,
        now + day,
    )
    root = name == issuer
    for each in (
        x509.BasicConstraints(root, None),
        x509.KeyUsage(not root, *[False] * 4, root, *[False] * 3),
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()),
        *extensions,
    ):
        made = made.add_extension(each, isinstance(each, x509.BasicConstraints | x509.KeyUsage))
    return made.sign(issuer_key, hashes.SHA256()).public_bytes(PEM)


@pytest.fixture
def listener():
    """A port of our own, which the credentials name for their manifest and for revocations."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.fixture
def signing(tmp_path, listener):
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/a.c2pa"
    root_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    (tmp_path / "root.pem").write_bytes(root := certificate("Root", root_key, "Root", root_key))
    responder = x509.AccessDescription(x509.OID_OCSP, x509.UniformResourceIdentifier(address))
    usage = x509.ExtendedKeyUsage([x509.OID_EMAIL_PROTECTION])
    own = certificate(
        "Acme", key, "Root", root_key, usage, x509.AuthorityInformationAccess([responder])
    )
    secret = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())

    def sign(kind="digitalCapture", remote=False):
        actions = [{"action": "c2pa.created", "digitalSourceType": SOURCE + kind}]
        manifest = {"assertions": [{"label": "c2pa.actions", "data": {"actions": actions}}]}
        info, file = c2pa.C2paSignerInfo(b"es256", own + root, secret, None), io.BytesIO()
        quiet = c2pa.Context.from_dict({"verify": {"verify_after_sign": False}})
        with (
            c2pa.Builder(manifest, context=quiet) as builder,
            c2pa.Signer.from_info(info) as signer,
        ):
            if remote:
                builder.set_no_embed()
                builder.set_remote_url(address)
            builder.sign(signer, "image/jpeg", io.BytesIO(as_a_camera(picture())), file)
        return file.getvalue()

    return sign


def outcome(file, **options):
    [found] = tfforensics.inspect(file, **options)
    return found.verdict, [each.code for each in found.findings if each.code.startswith("c2pa")]


def test_credentials_are_valid_only_under_a_trusted_certificate(signing, tmp_path):
    file = signing()
    assert outcome(file) == ("no-trace", ["c2pa-untrusted"])
    assert outcome(file, trust=tmp_path / "root.pem") == ("no-trace", ["c2pa-valid"])
    assert outcome(file) == ("no-trace", ["c2pa-untrusted"])


def test_one_changed_letter_breaks_them(signing, tmp_path):
    changed = signing().replace(b"SN 77", b"SN 78")
    assert outcome(changed, trust=tmp_path / "root.pem") == ("processed", ["c2pa-broken"])


def test_a_declared_generation_is_reported(signing):
    verdict, codes = outcome(signing("trainedAlgorithmicMedia"))
    assert (verdict, codes) == ("processed", ["c2pa-generated", "c2pa-untrusted"])


def test_no_connection_is_made(signing, listener, tmp_path):
    assert outcome(signing(remote=True))[1] == ["c2pa-remote"]
    assert outcome(signing(), trust=tmp_path / "root.pem")[1] == ["c2pa-valid"]
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_a_trust_file_with_no_certificate_is_refused(tmp_path):
    (path := tmp_path / "root.pem").write_text("none")
    with pytest.raises(tfforensics.UsageError, match="no certificates"):
        tfforensics.inspect(as_a_camera(picture()), trust=path)
