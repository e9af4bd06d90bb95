"""Run by scripts/check-install, with the archive and then any other installed binary."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from container import runtime_stage, sandboxed
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from peers import Kafka, mq, sandbox_listens
from support import ROOT, Failed, binary, expect, make_certificates, passed, request, run, start, wait_for

REST = ("127.0.0.1", 8083, False)


def check_archive(archive: Path, folder: Path) -> Path:
    run("sha256sum", "--check", f"{archive.name}.sha256", folder=archive.parent)
    run("tar", "--extract", "--file", archive, folder=folder)
    unpacked = folder / archive.name.removesuffix(".tar.gz")
    bill = (unpacked / "sbom.cdx.json").read_text()
    flaw = JsonStrictValidator(SchemaVersion.V1_6).validate_str(bill)
    expect(flaw, None, "the archive matches its checksum, and CycloneDX's validator accepts its SBOM")

    # Panic messages carry the paths of the crates that they are in.
    content = (unpacked / "bin/mqferry").read_bytes()
    paths = re.findall(rb"\.cargo/registry/src/[^/]+/([\w.+-]+)/", content)
    linked = {path.decode() for path in paths} | {"jemalloc", "librdkafka", "zstd"}
    components = json.loads(bill)["components"]
    listed = {name for entry in components for name in [entry["name"], f"{entry['name']}-{entry['version']}"]}
    expect(
        (len(linked) > 50, linked - listed),
        (True, set()),
        f"it lists the {len(linked)} libraries seen in the binary",
    )
    texts = (unpacked / "THIRD-PARTY-LICENSES.txt").read_text().split("=" * 80)[1::2]
    foreign = [entry for entry in components if "purl" in entry and entry["name"] != "rust-std"]
    lacking = [e["name"] for e in foreign if not any(f"\n{e['name']} {e['version']}" in t for t in texts)]
    expect(lacking, [], f"each of {len(foreign)} third-party components has a licence text")
    return unpacked


def shared_libraries() -> list[str]:
    return re.findall(r"(/\S+) \(0x", run("ldd", binary()))


def check_main_job(folder: Path, examples: Path, whose: str) -> None:
    """The worker sees its shared libraries, the examples, and two empty folders that it may write."""
    mounts = [word for path in shared_libraries() for word in ["--ro-bind", path, path]]
    for name, path in [("data", "/var/lib/mqferry"), ("tmp", "/tmp")]:
        (folder / name).mkdir(parents=True)
        mounts += ["--bind", str(folder / name), path]
    mounts += ["--ro-bind", str(examples), "/examples", "--ro-bind", "/etc/hosts", "/etc/hosts"]
    files = [f"/examples/{name}" for name in ["worker.properties", "mq-source.json", "mq-sink.json"]]
    command = sandboxed(mounts, {"MQFERRY_MQ_CLIENT_LIBRARY": "sandbox"}) + ["mqferry", "worker", *files]
    sandbox = start(folder / "sandbox.log", binary(), "sandbox")
    worker = start(folder / "worker.log", *command)
    wait_for("the sandbox", sandbox_listens)
    wait_for("the connectors", lambda: request(REST, "/connectors/mq-sink")[0] == 200)

    sent, arrived = [f"{folder.name}-{number}" for number in range(1000)], []
    mq("put", "DEV.QUEUE.1", "\n".join(sent) + "\n")
    wait_for("the messages", lambda: arrived.extend(mq("get", "DEV.QUEUE.2").split()) or sent[-1] in arrived)
    os.kill(int(Path(f"/proc/{worker.pid}/task/{worker.pid}/children").read_text()), signal.SIGTERM)
    claim = f"{whose} binary moves 1000 messages MQ -> Kafka -> MQ, as a nameless user on a read-only root"
    expect((arrived == sent, worker.wait(30)), (True, 0), claim)
    sandbox.terminate()
    sandbox.wait(30)


def check_image() -> None:
    [installed] = re.findall(r"apt-get install ([^&]+)", runtime_stage())
    # dpkg knows a library by the path that its package gave, with or without /usr.
    owners = [run("dpkg-query", "--search", f"*/{Path(path).name}") for path in shared_libraries()]
    packages = [set(re.findall(r"^([^\s:]+):", lines, re.MULTILINE)) for lines in owners]
    lacking = [choices for choices in packages if not choices & set(installed.split())]
    expect(lacking, [], f"the image installs the packages of the binary's {len(packages)} shared libraries")


def complaints(*command: str | Path, variables: dict[str, str] | None = None) -> tuple[int, str]:
    done = subprocess.run(
        command, env=os.environ | (variables or {}), capture_output=True, text=True, check=False
    )
    return done.returncode, done.stderr


def check_compose(folder: Path) -> None:
    compose = [
        "docker-compose",
        "--file",
        ROOT / "deploy/compose/compose.yaml",
        "--profile=qualify",
        "config",
    ]
    said = complaints(*compose, variables={"MQ_LICENSE": ""})[1]
    expect("if you accept the licence" in said, True, "Compose leaves accepting IBM's licence to the user")
    services = json.loads(run("env", "MQ_LICENSE=accept", *compose, "--format=json"))["services"]
    passed(f"docker compose config accepts {', '.join(services)}")

    check = [binary(), "check", ROOT / "examples/mq-source.json", "--worker", "/dev/null"]
    found = complaints(*check, variables=services["worker-1"]["environment"])
    expect(found, (0, ""), "mqferry accepts the workers' settings")
    check[2] = services["qualify"]["volumes"][0]["source"]
    found = complaints(*check, variables=services["qualify"]["environment"])
    expect(found, (0, ""), "and the connector for `qualify`")
    scripts = [
        f"--mqsc={volume['source']}" for volume in services["mq"]["volumes"] if volume["type"] == "bind"
    ]
    log = folder / "scripts.log"
    start(log, binary(), "sandbox", *scripts)
    wait_for("the scripts to be applied", lambda: log.read_text().count(": applied") == len(scripts), 10)
    expect(
        "WARN" in log.read_text(), False, "the sandbox applies the queue manager's scripts, and skips nothing"
    )


def check_unit(unpacked: Path) -> None:
    installed = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", unpacked / "bin", "/usr/local/bin"]
    found = complaints(*installed, "systemd-analyze", "verify", unpacked / "deploy/systemd/mqferry.service")
    expect(found, (0, ""), "systemd-analyze verify finds nothing in the unit")


def main(archive: Path, others: list[str]) -> None:
    if lacking := [name for name in ["dpkg-query", "systemd-analyze"] if not shutil.which(name)]:
        sys.exit(f"This check needs Debian, with {' and '.join(lacking)}")
    folder = Path(tempfile.mkdtemp(prefix="mqferry-install-"))
    try:
        make_certificates(folder / "certificates")
        kafka = Kafka(folder / "kafka", folder / "certificates")
        unpacked = check_archive(archive, folder)
        kafka.wait()
        for number, path in enumerate(others):
            os.environ["MQFERRY_BINARY"] = path
            check_main_job(folder / f"installed-{number}", unpacked / "examples", "cargo's")
        os.environ["MQFERRY_BINARY"] = str(unpacked / "bin/mqferry")
        check_main_job(folder / "archive", unpacked / "examples", "the archive's")
        check_image()
        check_compose(folder)
        check_unit(unpacked)
    except Failed as error:
        sys.exit(f"FAILED: {error}\nThe logs are in {folder}")
    shutil.rmtree(folder, ignore_errors=True)
    print("Passed")


main(Path(sys.argv[1]), sys.argv[2:])
