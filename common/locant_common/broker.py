"""Where the broker is, and how to log in."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from locant_common.errors import LocantError

_PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True, slots=True)
class Broker:
    host: str
    port: int
    tls: bool = False
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: Path | None = None  # None trusts the system's authorities.

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


def broker_from(
    url: str,
    username: str | None = None,
    password_file: Path | None = None,
    ca_file: Path | None = None,
) -> Broker:
    """Build a Broker from settings. No error repeats the URL, which may hold a password."""
    remedy = "Write it as mqtt://host:port or mqtts://host:port."
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise LocantError(f"The broker URL has a bad host or port. {remedy}") from None
    if parts.scheme not in _PORTS or not parts.hostname:
        raise LocantError(f"The broker URL lacks its scheme or host. {remedy}")
    if ca_file and parts.scheme != "mqtts":
        raise LocantError("--ca-file is set, but mqtt:// is not encrypted. Use mqtts://host:port.")
    username = username or (parts.username and unquote(parts.username))
    password = parts.password and unquote(parts.password)
    if password_file:
        password = read_secret(password_file)
    if password and not username:
        raise LocantError("The broker password has no user name. Add --username.")
    port = port or _PORTS[parts.scheme]
    return Broker(parts.hostname, port, parts.scheme == "mqtts", username, password, ca_file)


def read_secret(path: Path) -> str:
    """The content of a password file, less its line ending."""
    try:
        return path.read_text(encoding="utf-8-sig").rstrip("\r\n")
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise LocantError(f"Cannot read the password file {path}: {cause}.") from None
