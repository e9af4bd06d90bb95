"""Everything that the chart is installed into."""

import json
from pathlib import Path

from control_plane import CORE, ControlPlane
from kubelet import Kubelet, Pod
from peers import PASSWORD, Kafka, serve_tokens, unsigned_token
from support import ROOT, Json, binary, make_certificates, request, start, wait_for


class Site:
    def __init__(self, folder: Path) -> None:
        self.certificates = folder / "certificates"
        make_certificates(self.certificates)
        kafka = Kafka(folder / "kafka", self.certificates)
        serve_tokens(self.certificates)
        start(folder / "sandbox.log", binary(), "sandbox")
        self.api = ControlPlane(folder / "control-plane", self.certificates)
        self.kubelet = Kubelet(self.api, folder / "pods")

        pem = {path.name: path.read_text() for path in self.certificates.iterdir()}
        secrets = {
            "kafka-ca": {"ca.crt": pem["ca.crt"]},
            "old.ca": {"other.crt": pem["other.crt"]},
            "both-cas": {
                "1.crt": pem["other.crt"].strip(),
                "2.crt": pem["ca.crt"],
                "notes": "-----BEGIN nothing",
            },
            "ferry": {"password": PASSWORD, "wrong": "guess", "token": unsigned_token()},
            "ferry-tls": {"user.crt": pem["user.crt"], "user.key": pem["user.key"]},
            "rest-tls": {"tls.crt": pem["server.crt"], "tls.key": pem["server.key"]},
            "rest-logins": {"users.properties": "ann=sesame\n", "tokens.properties": "prometheus=0f1e2d3c\n"},
            "mq-login": {"password": "passw0rd"},
            "prometheus": {"token": "0f1e2d3c"},
            "own-cluster-secret": {"text": "0123456789abcdef0123456789abcdef"},
        }
        for name, files in secrets.items():
            self.api.create_secret(name, files)
        self.api.create(f"{CORE}/configmaps", {"metadata": {"name": "mq"}, "data": {"queue": "DEV.QUEUE.3"}})
        kafka.wait()

    def ready(self, release: str, count: int) -> list[Pod]:
        """Waits until Kubernetes counts just so many pods, all of them ready and up to date."""

        def is_settled() -> bool:
            found, pods = self.api.stateful_set(release), self.kubelet.present(release)
            counts = {
                found["status"].get(name, 0) for name in ["replicas", "readyReplicas", "updatedReplicas"]
            }
            is_current = found["status"].get("observedGeneration") == found["metadata"]["generation"]
            return is_current and counts == {count} and [pod.is_ready for pod in pods] == [True] * count

        wait_for(f"{count} ready workers of {release}", is_settled)
        return self.kubelet.present(release)


def ask(pod: Pod, path: str, method: str = "GET", body: Json = None) -> tuple[int, Json]:
    return request((pod.address, pod.port("rest"), False), path, method, body)


def example(name: str, changes: dict[str, str]) -> Json:
    connector = json.loads((ROOT / f"examples/{name}.json").read_text())
    connector["config"] |= changes
    return connector
