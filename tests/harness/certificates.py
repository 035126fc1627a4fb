"""Certificates that last a day, made by the openssl command."""

import secrets
import subprocess
from dataclasses import dataclass
from pathlib import Path

MEMBER_NAMES = ",".join(["DNS:localhost", *(f"IP:127.0.0.{n}" for n in range(1, 6))])
NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]


def openssl(*arguments: object, stdin: bytes = b"") -> bytes:
    return subprocess.run(["openssl", *map(str, arguments)], input=stdin, capture_output=True, check=True).stdout


@dataclass(frozen=True)
class Identity:
    cert: Path
    key: Path

    @property
    def flags(self) -> list[object]:
        return ["--tls-cert", self.cert, "--tls-key", self.key]

    def issue(self, name: str, *extensions: str, names: str = MEMBER_NAMES, days: int = 1) -> "Identity":
        """As an authority. The files are NAME.pem and NAME.key, beside its own."""
        made = Identity(self.cert.with_name(f"{name}.pem"), self.cert.with_name(f"{name}.key"))
        added = [word for each in (f"subjectAltName={names}", *extensions) for word in ("-addext", each)]
        request = openssl("req", "-new", *NEW_KEY, "-keyout", made.key, "-subj", f"/CN={name}", *added)
        signer = ["-CA", self.cert, "-CAkey", self.key, "-set_serial", secrets.randbits(63)]
        openssl("x509", "-req", *signer, "-days", days, "-copy_extensions", "copy", "-out", made.cert, stdin=request)
        return made


def new_authority(folder: Path, name: str = "ca") -> Identity:
    made = Identity(folder / f"{name}.pem", folder / f"{name}.key")
    usage = ["-addext", "keyUsage=keyCertSign"]
    openssl(
        "req", "-x509", *NEW_KEY, "-days", 1, "-keyout", made.key, "-out", made.cert, "-subj", f"/CN={name}", *usage
    )
    return made
