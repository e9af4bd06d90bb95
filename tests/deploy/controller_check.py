"""KafkaConnector resources of both API groups, run by three workers under the chart's own role."""

import os
from functools import partial

from control_plane import NAMESPACE, helm
from kubelet import Pod
from peers import mq
from site_under_test import Site, ask, example
from support import Json, expect, passed, run, wait_for

RELEASE, CLUSTER = "controller", "payments"
STRIMZI, IBM = "kafka.strimzi.io", "eventstreams.ibm.com"
VERSIONS = {STRIMZI: "v1", IBM: "v1beta2"}
PREFIXES = {STRIMZI: "strimzi.io", IBM: IBM}
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
CONNECT_SPEC = {
    "replicas": 1,
    "bootstrapServers": "kafka:9092",
    "groupId": "g",
    "configStorageTopic": "c",
    "statusStorageTopic": "s",
    "offsetStorageTopic": "o",
}


class Resources:
    def __init__(self, site: Site) -> None:
        self.site, self.api = site, site.api

    def define(self, group: str) -> None:
        """With no schema, unless MQFERRY_STRIMZI_CRDS names a file with Strimzi's own definitions."""
        if group == STRIMZI and (own := os.environ.get("MQFERRY_STRIMZI_CRDS")):
            run("kubectl", "create", "-f", own)
            passed(f"the definitions of {group} are those in {own}")
        else:
            for kind in ["KafkaConnect", "KafkaConnector"]:
                schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
                version = {"name": VERSIONS[group], "served": True, "storage": True, "schema": schema}
                spec = {
                    "group": group,
                    "scope": "Namespaced",
                    "names": {"kind": kind, "plural": f"{kind.lower()}s"},
                    "versions": [version | {"subresources": {"status": {}}}],
                }
                self.api.create(DEFINITIONS, {"metadata": {"name": f"{kind.lower()}s.{group}"}, "spec": spec})
        run("kubectl", "wait", "--for=condition=Established", "crd", "--all")

    def path(self, group: str, name: str = "", kind: str = "KafkaConnector") -> str:
        return f"/apis/{group}/{VERSIONS[group]}/namespaces/{NAMESPACE}/{kind.lower()}s/{name}".rstrip("/")

    def add(self, group: str, name: str, model: str, changes: Json, cluster: str = CLUSTER) -> None:
        config = example(model, changes)["config"]
        spec = {
            "class": config.pop("connector.class"),
            "tasksMax": int(config.pop("tasks.max")),
            "config": config,
        }
        metadata = {"name": name, "labels": {f"{PREFIXES[group]}/cluster": cluster}}
        head = {"apiVersion": f"{group}/{VERSIONS[group]}", "kind": "KafkaConnector"}
        self.api.create(self.path(group), head | {"metadata": metadata, "spec": spec})

    def claim(self, group: str) -> None:
        head = {"apiVersion": f"{group}/{VERSIONS[group]}", "kind": "KafkaConnect"}
        body = head | {"metadata": {"name": CLUSTER}, "spec": CONNECT_SPEC}
        self.api.create(self.path(group, kind="KafkaConnect"), body)

    def release(self, group: str) -> None:
        self.api.get(self.path(group, CLUSTER, "KafkaConnect"), "DELETE")

    def get(self, group: str, name: str) -> Json:
        return self.api.get(self.path(group, name))

    def change(self, group: str, name: str, **spec: Json) -> None:
        self.api.get(self.path(group, name), "PATCH", {"spec": spec})

    def annotate(self, group: str, name: str, key: str, value: str | None) -> None:
        annotations = {f"{PREFIXES[group]}/{key}": value}
        self.api.get(self.path(group, name), "PATCH", {"metadata": {"annotations": annotations}})

    def shows(self, group: str, name: str, condition: str, *states: str) -> Json:
        """Waits for a status of the present spec, with the connector's state and then its tasks'."""

        def found() -> Json:
            resource = self.get(group, name)
            status = resource.get("status", {})
            inner = status.get("connectorStatus", {"connector": {}, "tasks": []})
            shown = tuple(part.get("state") for part in [inner["connector"], *inner["tasks"]])
            conditions = {entry["type"]: entry for entry in status.get("conditions", [])}
            is_current = status.get("observedGeneration") == resource["metadata"]["generation"]
            return is_current and states in [(), shown] and conditions.get(condition)

        return wait_for(f"{name} to be {condition} {states}", found)

    def workers(self) -> list[Pod]:
        return [pod for pod in self.site.kubelet.present(RELEASE) if not pod.is_lost]

    def rest(self, path: str, method: str = "GET", body: Json = None) -> Json:
        return ask(self.workers()[0], path, method, body)[1]

    def logged(self, text: str) -> int:
        return sum(pod.log.read_text().count(text) for pod in self.workers())


def check_controller(site: Site) -> None:
    resources = Resources(site)
    helm("install", RELEASE, "controller")
    site.ready(RELEASE, 3)
    wait_for("the warning", lambda: resources.logged("has no such kind of resource"))
    passed("without the definitions, the workers are ready and the leader says what is missing")
    resources.define(STRIMZI)
    resources.define(IBM)
    for step in [check_creating, check_changing, check_annotations, check_deleting, check_failover]:
        step(resources)


def moves(text: str) -> None:
    mq("put", "DEV.QUEUE.1", f"{text}\n")
    wait_for(f"the message {text}", lambda: text in mq("get", "DEV.QUEUE.2").split())


def check_creating(resources: Resources) -> None:
    resources.rest("/connectors", "POST", example("mq-sink", {"topics": "other"}) | {"name": "by-hand"})
    resources.claim(STRIMZI)
    secret = {"mq.password": f"${{secrets:{NAMESPACE}/mq-login:password}}"}
    resources.add(STRIMZI, "source", "mq-source", secret | {"topic": "described", "mq.batch.size": 100})
    resources.add(IBM, "foreign", "mq-sink", {}, cluster="another")
    resources.add(IBM, "sink", "mq-sink", {"topics": "described"})
    resources.shows(IBM, "sink", "Ready", "RUNNING", "RUNNING")
    untouched = ["status" in resources.get(*which) for which in [(STRIMZI, "source"), (IBM, "foreign")]]
    expect(
        (sorted(resources.rest("/connectors")), untouched),
        (["by-hand", "sink"], [False, False]),
        "a label that a KafkaConnect claims is left alone, and so is another cluster's",
    )
    resources.release(STRIMZI)
    run("kubectl", "wait", "--for=condition=Ready", f"kafkaconnectors.{STRIMZI}/source")
    moves("first")
    wait_for("its topic", lambda: resources.get(STRIMZI, "source")["status"]["topics"] == ["described"])
    passed("once the KafkaConnect is gone, a resource of each group moves messages, and kubectl sees Ready")

    resources.add(STRIMZI, "sink", "mq-sink", {"topics": "twin"})
    refusal = resources.shows(STRIMZI, "sink", "NotReady")["message"]
    kept = resources.rest("/connectors/sink/config")["topics"]
    expect(
        ("another API group" in refusal, kept),
        (True, "described"),
        "a second resource of one name is refused",
    )
    resources.api.get(resources.path(STRIMZI, "sink"), "DELETE")


def check_changing(resources: Resources) -> None:
    change, shows = partial(resources.change, STRIMZI, "source"), partial(resources.shows, STRIMZI, "source")
    change(tasksMax=2)
    shows("Ready", "RUNNING", "RUNNING", "RUNNING")
    change(state="paused")
    shows("Ready", "PAUSED", "PAUSED", "PAUSED")
    change(state="stopped")
    shows("Ready", "STOPPED")
    change(state="running", tasksMax=1)
    shows("Ready", "RUNNING", "RUNNING")
    passed("tasksMax and each state are applied, and written back")

    change(config={"mq.batch.size": "many"})
    refusal = shows("NotReady", "RUNNING", "RUNNING")["message"]
    moves("despite")
    expect(
        "mq.batch.size" in refusal,
        True,
        "an invalid change is named in the status, and the old config runs on",
    )
    change(config={"mq.batch.size": 10, "mq.queue": "ABSENT"}, autoRestart={"enabled": False})
    failure = shows("NotReady", "RUNNING", "FAILED")["message"]
    expect("2085" in failure, True, "a failed task makes it NotReady, with the reason")
    change(config={"mq.queue": "DEV.QUEUE.1"})
    shows("Ready", "RUNNING", "RUNNING")

    resources.rest("/connectors/source/config", "PATCH", {"mq.batch.size": "7"})
    wait_for("the config", lambda: resources.rest("/connectors/source/config")["mq.batch.size"] == "10")
    passed("a change over REST is undone")
    shows("Ready", "RUNNING", "RUNNING")


def check_annotations(resources: Resources) -> None:
    for group, name, key, value, line in [
        (STRIMZI, "source", "restart", "includeTasks", "Restarted connector source: 1 of 1"),
        (IBM, "sink", "restart-task", "0", "Restarted task sink-0"),
    ]:
        resources.annotate(group, name, key, value)
        wait_for("the restart", partial(resources.logged, line))
        resources.shows(group, name, "Ready", "RUNNING", "RUNNING")
        left = resources.get(group, name)["metadata"].get("annotations", {})
        expect(
            (left, resources.logged(line)), ({}, 1), f"{PREFIXES[group]}/{key} restarts once, and is removed"
        )
    resources.annotate(IBM, "sink", "restart-task", "5")
    expect(
        "no task 5" in resources.shows(IBM, "sink", "Warning")["message"], True, "a wrong task is a warning"
    )
    resources.annotate(IBM, "sink", "restart-task", None)

    resources.annotate(IBM, "sink", "pause-reconciliation", "true")
    resources.shows(IBM, "sink", "ReconciliationPaused")
    resources.change(IBM, "sink", state="stopped")
    resources.change(STRIMZI, "source", config={"mq.batch.size": 11})
    resources.shows(STRIMZI, "source", "Ready", "RUNNING", "RUNNING")
    moves("unreconciled")
    resources.change(IBM, "sink", state="running")
    resources.annotate(IBM, "sink", "pause-reconciliation", None)
    resources.shows(IBM, "sink", "Ready", "RUNNING", "RUNNING")
    passed("pause-reconciliation holds changes back")

    theirs = {"conditions": [{"type": "NotReady", "status": "True", "message": "no such KafkaConnect"}]}
    resources.api.get(resources.path(IBM, "sink") + "/status", "PATCH", {"status": theirs})
    wait_for("the warning", lambda: resources.logged("something else has overwritten its status"))
    found = resources.get(IBM, "sink")["status"]["conditions"]
    expect(found, theirs["conditions"], "a status that another writes is not fought over")


def check_deleting(resources: Resources) -> None:
    resources.claim(STRIMZI)
    wait_for(
        "the stop", lambda: resources.rest("/connectors/source/status")["connector"]["state"] == "STOPPED"
    )
    resources.release(STRIMZI)
    moves("reclaimed")
    passed("a connector stops while a KafkaConnect claims its label again, and then goes on")

    resources.api.get(resources.path(IBM, "sink"), "DELETE")
    wait_for("the deletion", lambda: sorted(resources.rest("/connectors")) == ["by-hand", "source"])
    passed("a deleted resource's connector is deleted, and one that was made over REST stays")


def check_failover(resources: Resources) -> None:
    leader = resources.rest("/cluster")["leader"]
    [lost] = [pod for pod in resources.workers() if leader.startswith(f"{pod.name}.")]
    lost.lose()
    resources.api.get(resources.path(STRIMZI, "source"), "DELETE")
    resources.add(IBM, "later", "mq-sink", {"topics": "described"})
    resources.shows(IBM, "later", "Ready", "RUNNING", "RUNNING")
    wait_for("the deletion", lambda: sorted(resources.rest("/connectors")) == ["by-hand", "later"])
    passed("a new leader applies what was created and deleted while there was none")
    run("helm", "uninstall", RELEASE)
    wait_for("the workers to stop", lambda: not resources.site.kubelet.present(RELEASE))
