"""Real etcd, API server, controllers and scheduler, with six nodes in three zones that exist only on paper."""

import base64
import json
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from support import ROOT, Failed, Json, connect, request, run, start, wait_for

API = ("127.0.0.1", 6443, True)
NAMESPACE = "payments"
CORE = f"/api/v1/namespaces/{NAMESPACE}"
CHART = ROOT / "deploy/helm/mqferry"
VALUES = Path(__file__).parent / "values"
CONTROLLERS = [
    "statefulset",
    "disruption",
    "serviceaccount",
    "root-ca-certificate-publisher",
    "persistentvolume-binder",
    "garbage-collector",
]


class ControlPlane:
    def __init__(self, folder: Path, certificates: Path) -> None:
        self.folder = folder
        folder.mkdir()
        token = secrets.token_hex(16)
        self.login = {"Authorization": f"Bearer {token}"}
        (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        self.write_kubeconfig(token, certificates / "ca.crt")
        os.environ |= {f"HELM_{kind}_HOME": str(folder / "helm") for kind in ["CACHE", "CONFIG", "DATA"]}
        os.environ |= {"KUBECONFIG": str(folder / "kubeconfig"), "KUBECACHEDIR": str(folder / "cache")}

        start(folder / "etcd.log", "etcd", "--data-dir=etcd")
        start(
            folder / "kube-apiserver.log",
            "kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--tls-cert-file={certificates}/server.crt",
            f"--tls-private-key-file={certificates}/server.key",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://127.0.0.1:6443",
            f"--service-account-key-file={certificates}/server.crt",
            f"--service-account-signing-key-file={certificates}/server.key",
            "--service-cluster-ip-range=192.0.2.0/24",
            "--disable-admission-plugins=TaintNodesByCondition",
        )
        wait_for("the API server", lambda: self.ask("/readyz")[0] == 200)
        common = ["--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false"]
        start(folder / "kube-scheduler.log", "kube-scheduler", *common)
        start(
            folder / "kube-controller-manager.log",
            "kube-controller-manager",
            *common,
            f"--root-ca-file={certificates}/ca.crt",
            "--controllers=" + ",".join(f"{name}-controller" for name in CONTROLLERS),
        )
        self.furnish()

    def write_kubeconfig(self, token: str, authority: Path) -> None:
        cluster = {"server": "https://127.0.0.1:6443", "certificate-authority": str(authority)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "check", "cluster": cluster}],
            "users": [{"name": "check", "user": {"token": token}}],
            "contexts": [
                {"name": "check", "context": {"cluster": "check", "user": "check", "namespace": NAMESPACE}}
            ],
            "current-context": "check",
        }
        (self.folder / "kubeconfig").touch(0o600)
        (self.folder / "kubeconfig").write_text(json.dumps(config))

    def furnish(self) -> None:
        restricted = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.create("/api/v1/namespaces", {"metadata": {"name": NAMESPACE, "labels": restricted}})
        # The first zone has most of the nodes, so spreading over nodes alone would not reach all zones.
        for number, (zone, cores) in enumerate([("a", 64)] * 4 + [("b", 4), ("c", 4)]):
            name, room = f"node-{number}", {"cpu": str(cores), "memory": f"{cores * 4}Gi", "pods": "100"}
            labels = {"topology.kubernetes.io/zone": zone, "kubernetes.io/hostname": name, "pool": "mq"}
            status = {"capacity": room, "allocatable": room}
            self.create("/api/v1/nodes", {"metadata": {"name": name, "labels": labels}, "status": status})
        for number in range(24):
            path = self.folder / f"volume-{number}"
            path.mkdir()
            volume = {
                "capacity": {"storage": "1Gi"},
                "accessModes": ["ReadWriteOnce"],
                "hostPath": {"path": str(path)},
            }
            self.create("/api/v1/persistentvolumes", {"metadata": {"name": path.name}, "spec": volume})
        run("kubectl", "create", "-f", Path(__file__).parent / "service-monitor-crd.yaml")
        run("kubectl", "wait", "--for=condition=Established", "crd/servicemonitors.monitoring.coreos.com")

    def ask(self, path: str, method: str = "GET", body: Json = None) -> tuple[int, Json]:
        patch = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        return request(API, path, method, body, self.login | patch)

    def get(self, path: str, method: str = "GET", body: Json = None) -> Json:
        status, reply = self.ask(path, method, body)
        if status not in (200, 201):
            raise Failed(f"{method} {path} gave {status}: {reply}")
        return reply

    def create(self, path: str, body: Json) -> Json:
        return self.get(path, "POST", body)

    def watch(self, path: str) -> Iterator[Json]:
        connection = connect(*API, None)
        connection.request("GET", f"{path}?watch=true&resourceVersion=0", headers=self.login)
        return map(json.loads, connection.getresponse())

    def create_secret(self, name: str, files: dict[str, str]) -> None:
        self.create(f"{CORE}/secrets", {"metadata": {"name": name}, "stringData": files})

    def secret(self, name: str) -> dict[str, str]:
        data = self.get(f"{CORE}/secrets/{name}")["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def stateful_set(self, release: str) -> Json:
        return self.get(f"/apis/apps/v1/namespaces/{NAMESPACE}/statefulsets/{release}-mqferry")


def helm(verb: str, release: str, values: str, *options: str) -> str:
    files = ["--values", VALUES / "common.yaml", "--values", VALUES / f"{values}.yaml"]
    return run("helm", verb, release, CHART, *files, *options)
