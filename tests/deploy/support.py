"""Running programs, and waiting for them."""

import http.client
import json
import os
import ssl
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
STARTED = time.monotonic()

Json = Any
T = TypeVar("T")

# Whatever has gone wrong in the background. It ends any wait.
faults: list[str] = []


class Failed(Exception):
    pass


def binary() -> str:
    return os.environ["MQFERRY_BINARY"]


def run(*command: str | Path, text: str = "", folder: Path | None = None) -> str:
    done = subprocess.run(
        command, input=text, cwd=folder, capture_output=True, text=True, timeout=120, check=False
    )
    if done.returncode:
        raise Failed(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def refusal(action: Callable[[], object]) -> str:
    """What a command that must fail has printed."""
    try:
        action()
    except Failed as error:
        return str(error).split(" failed:\n", 1)[-1]
    raise Failed("a command that should be refused has worked")


def start(log: Path, *command: str | Path) -> subprocess.Popen[bytes]:
    with log.open("ab") as output:
        return subprocess.Popen(
            command, cwd=log.parent, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )


def wait_for(what: str, found: Callable[[], T], seconds: float = 60) -> T:
    deadline = time.monotonic() + seconds
    while not faults:
        if result := found():
            return result
        if time.monotonic() > deadline:
            raise Failed(f"gave up waiting for {what}")
        time.sleep(0.2)
    raise Failed("\n".join(faults))


def expect(found: object, wanted: object, claim: str) -> None:
    if found != wanted:
        raise Failed(f"not true: {claim}. Expected {wanted!r}, found {found!r}")
    passed(claim)


def passed(claim: str) -> None:
    print(f"{time.monotonic() - STARTED:4.0f} s  ok  {claim}", flush=True)


def connect(host: str, port: int, is_https: bool, timeout: float | None) -> http.client.HTTPConnection:
    if not is_https:
        return http.client.HTTPConnection(host, port, timeout=timeout)
    # A kubelet's probe checks no certificate either.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return http.client.HTTPSConnection(host, port, timeout=timeout, context=context)


def request(
    address: tuple[str, int, bool],
    path: str,
    method: str = "GET",
    body: Json = None,
    headers: dict[str, str] | None = None,
    timeout: float = 15,
) -> tuple[int, Json]:
    """The status is 0 if nothing answers."""
    connection = connect(*address, timeout)
    try:
        text = None if body is None else json.dumps(body)
        connection.request(method, path, text, {"Content-Type": "application/json", **(headers or {})})
        reply = connection.getresponse()
        content = reply.read().decode()
        is_json = content and "json" in reply.getheader("Content-Type", "")
        return reply.status, json.loads(content) if is_json else content
    except (OSError, http.client.HTTPException) as error:
        return 0, str(error)
    finally:
        connection.close()


def make_certificates(folder: Path) -> None:
    """Two authorities, `ca` and `other`, and from the first a `server` and a `user`."""
    folder.mkdir()
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    hosts = ",".join(["IP:127.0.0.1", *(f"IP:127.0.1.{pod}" for pod in range(1, 100))])
    issued = f"-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName={hosts}"
    for name, more in [("ca", ""), ("other", ""), ("server", issued), ("user", issued)]:
        files = ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
        run(*new.split(), *files, "-subj", f"/CN={name}", *more.split(), folder=folder)
