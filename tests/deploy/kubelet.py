"""Stands in for the nodes: runs each scheduled pod from its own spec, and reports as a kubelet does.

Pods share one loopback network. So each gets an address there, which replaces the empty host (every interface) in
the worker's settings. A hosts file stands in for the cluster's DNS. Unlike a kubelet, this restarts nothing: a
container that ends by itself, or needs to be killed, fails the check.
"""

import json
import os
import re
import signal
import subprocess
import threading
import time
import traceback
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from container import sandboxed, system_programs
from control_plane import CORE, NAMESPACE, ControlPlane
from support import Failed, Json, faults, request, run


def in_background(work: Callable[[], None]) -> None:
    def guarded() -> None:
        try:
            work()
        except Failed as error:
            faults.append(str(error))
        except Exception:
            faults.append(traceback.format_exc())
            raise

    threading.Thread(target=guarded, daemon=True).start()


def expand(text: str, variables: dict[str, str]) -> str:
    """As Kubernetes does: `$$` is a dollar, and an unknown `$(NAME)` stays."""
    return re.sub(r"\$\$|\$\((\w+)\)", lambda m: variables.get(m[1], m[0]) if m[1] else "$", text)


class Kubelet:
    def __init__(self, api: ControlPlane, folder: Path) -> None:
        self.api, self.folder = api, folder
        self.pods: dict[str, Pod] = {}
        self.lock = threading.Lock()
        self.dns = folder / "dns"
        self.dns.mkdir(parents=True)
        (self.dns / "nsswitch.conf").write_text("hosts: files\n")
        (self.dns / "host.conf").write_text("multi on\n")
        in_background(self.follow)

    def follow(self) -> None:
        for event in self.api.watch(f"{CORE}/pods"):
            found = event["object"]
            uid = found["metadata"]["uid"]
            if uid not in self.pods and found["spec"].get("nodeName"):
                self.pods[uid] = Pod(self, found, f"127.0.1.{len(self.pods) + 1}")
                in_background(self.pods[uid].live)
            if uid in self.pods and "deletionTimestamp" in found["metadata"]:
                self.pods[uid].deleted.set()

    def present(self, release: str | None = None) -> list["Pod"]:
        pods = [pod for pod in list(self.pods.values()) if not pod.is_gone]
        return sorted((pod for pod in pods if release in (None, pod.release)), key=lambda pod: pod.name)

    def publish(self) -> None:
        with self.lock:
            lines = ["127.0.0.1 localhost"]
            for service in self.api.get(f"{CORE}/services")["items"]:
                name, spec = f"{service['metadata']['name']}.{NAMESPACE}.svc", service["spec"]
                for pod in self.present() if spec["clusterIP"] == "None" else []:
                    if pod.has(spec["selector"]) and (pod.is_ready or spec.get("publishNotReadyAddresses")):
                        lines.append(f"{pod.address} {name}")
                        if pod.spec["subdomain"] == service["metadata"]["name"]:
                            lines.append(f"{pod.address} {pod.name}.{name}")
            (self.dns / "next").write_text("\n".join(lines) + "\n")
            (self.dns / "next").replace(self.dns / "hosts")


class Pod:
    def __init__(self, kubelet: Kubelet, found: Json, address: str) -> None:
        self.kubelet, self.api, self.address = kubelet, kubelet.api, address
        self.spec, self.name, self.labels = found["spec"], *map(found["metadata"].get, ["name", "labels"])
        self.release = self.labels["app.kubernetes.io/instance"]
        [self.worker] = self.spec["containers"]
        self.folder = kubelet.folder / f"{self.name}-{address}"
        self.log = self.folder / "worker.log"
        self.deleted = threading.Event()
        self.is_ready = self.is_gone = self.is_lost = False
        self.volumes: dict[str, Path] = {}
        self.pid = 0

    def has(self, selector: dict[str, str]) -> bool:
        return selector.items() <= self.labels.items()

    def live(self) -> None:
        self.folder.mkdir()
        self.volumes = {volume["name"]: self.fill(volume) for volume in self.spec["volumes"]}
        for container in self.spec.get("initContainers", []):
            run(*self.command(container))
        process = self.start()
        self.report()
        failures, probe = 0, self.worker["readinessProbe"]
        while not self.deleted.wait(probe["periodSeconds"]):
            if process.poll() is not None and not self.is_lost:
                raise Failed(f"{self.name} has ended by itself:\n{self.log.read_text()}")
            failures = 0 if self.probe("readinessProbe") == 200 else failures + 1
            is_ready = failures == 0 or (self.is_ready and failures < probe["failureThreshold"])
            if is_ready != self.is_ready:
                self.is_ready = is_ready
                self.report()
        if not self.is_lost:
            self.stop(process)
        self.is_gone = True
        self.kubelet.publish()
        self.api.get(f"{CORE}/pods/{self.name}", "DELETE", {"gracePeriodSeconds": 0})

    def start(self) -> subprocess.Popen[bytes]:
        reading, writing = os.pipe()
        bwrap, *rest = self.command(self.worker)
        with self.log.open("wb") as log:
            command = [bwrap, "--info-fd", str(writing), *rest]
            process = subprocess.Popen(command, stdout=log, stderr=log, pass_fds=[writing])
        os.close(writing)
        with open(reading) as information:
            self.pid = json.load(information)["child-pid"]
        return process

    def stop(self, process: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + self.spec["terminationGracePeriodSeconds"]
        self.is_ready = False
        if hook := self.worker.get("lifecycle", {}).get("preStop"):
            run(*self.command(self.worker, hook["exec"]["command"]))
        os.kill(self.pid, signal.SIGTERM)
        if process.wait(deadline - time.monotonic()) != 0:
            raise Failed(f"{self.name} did not stop cleanly:\n{self.log.read_text()}")

    def lose(self) -> None:
        """As if its node had lost power."""
        self.is_lost, self.is_ready = True, False
        os.kill(self.pid, signal.SIGKILL)

    def probe(self, kind: str) -> int:
        probe = self.worker[kind]
        target = probe["httpGet"]
        address = (self.address, self.port(target["port"]), target["scheme"] == "HTTPS")
        headers = {"User-Agent": "kube-probe/1.34"}
        return request(address, target["path"], headers=headers, timeout=probe["timeoutSeconds"])[0]

    def port(self, port: int | str) -> int:
        named = {entry["name"]: entry["containerPort"] for entry in self.worker["ports"]}
        return named[port] if isinstance(port, str) else port

    def report(self) -> None:
        self.kubelet.publish()
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        ready = {"type": "Ready", "status": str(self.is_ready), "lastTransitionTime": now}
        status = {"phase": "Running", "podIP": self.address, "conditions": [ready]}
        self.api.get(f"{CORE}/pods/{self.name}/status", "PATCH", {"status": status})

    def fill(self, volume: Json) -> Path:
        if claim := volume.get("persistentVolumeClaim"):
            bound = self.api.get(f"{CORE}/persistentvolumeclaims/{claim['claimName']}")["spec"]["volumeName"]
            return Path(self.api.get(f"/api/v1/persistentvolumes/{bound}")["spec"]["hostPath"]["path"])
        folder = self.folder / volume["name"]
        folder.mkdir()
        for source in volume.get("projected", {}).get("sources", [volume]):
            for name, text in self.files(source).items():
                (folder / name).write_text(text)
        return folder

    def files(self, source: Json) -> dict[str, str]:
        if "emptyDir" in source:
            return {}
        if token := source.get("serviceAccountToken"):
            path = f"{CORE}/serviceaccounts/{self.spec['serviceAccountName']}/token"
            return {token["path"]: self.api.create(path, {"spec": {}})["status"]["token"]}
        if fields := source.get("downwardAPI"):
            return {item["path"]: self.value(item) for item in fields["items"]}
        if named := source.get("secret"):
            data = self.api.secret(named["secretName"])
        else:
            named = source["configMap"]
            data = self.api.get(f"{CORE}/configmaps/{named['name']}")["data"]
            data = {key: re.sub(r"(?<=[/=]):(?=\d)", f"{self.address}:", text) for key, text in data.items()}
        return {item["path"]: data[item["key"]] for item in named["items"]} if "items" in named else data

    def value(self, source: Json) -> str:
        if secret := source.get("secretKeyRef"):
            return self.api.secret(secret["name"])[secret["key"]]
        fields = {"metadata.name": self.name, "metadata.namespace": NAMESPACE, "status.podIP": self.address}
        return fields[source["fieldRef"]["fieldPath"]]

    def command(self, container: Json, instead: list[str] | None = None) -> list[str]:
        variables = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": "6443"}
        for entry in container.get("env", []):
            source = entry.get("valueFrom")
            variables[entry["name"]] = self.value(source) if source else expand(entry["value"], variables)
        mounts = [*system_programs(), "--ro-bind", str(self.kubelet.dns), "/run/dns"]
        for name in ["hosts", "host.conf", "nsswitch.conf"]:
            mounts += ["--symlink", f"/run/dns/{name}", f"/etc/{name}"]
        for mount in container["volumeMounts"]:
            kind = "--ro-bind" if mount.get("readOnly") else "--bind"
            mounts += [kind, str(self.volumes[mount["name"]]), mount["mountPath"]]
        own = [expand(word, variables) for word in container["command"] + container.get("args", [])]
        return sandboxed(mounts, variables) + (instead or own)
