"""One release is scaled, upgraded and crashed, while numbered messages go MQ -> Kafka -> MQ."""

from collections import Counter

from control_plane import CORE, NAMESPACE, helm
from kubelet import Pod
from peers import mq
from site_under_test import Site, ask, example
from support import Failed, expect, passed, run, wait_for

RELEASE = "ferry"
VOTERS = {1: 1, 3: 3, 4: 3, 5: 5}


class Release:
    def __init__(self, site: Site) -> None:
        self.site, self.api = site, site.api
        self.cluster_ids: set[str] = set()
        self.sent = 0
        self.arrived: Counter[int] = Counter()

    def send(self) -> None:
        mq("put", "DEV.QUEUE.1", "".join(f"{self.sent + number}\n" for number in range(200)))
        self.sent += 200

    def has_delivered(self) -> bool:
        self.arrived.update(map(int, mq("get", "DEV.QUEUE.2").split()))
        return set(self.arrived) == set(range(self.sent))

    def formed(self, count: int) -> list[Pod]:
        pods = self.site.ready(RELEASE, count)
        names = [f"{pod.name}.{RELEASE}-mqferry-peers.{NAMESPACE}.svc:8083" for pod in pods]

        def agrees(pod: Pod) -> bool:
            _, cluster = ask(pod, "/cluster")
            self.cluster_ids.add(cluster["cluster_id"])
            active = [member for member in cluster["members"] if member["state"] == "active"]
            voters = sum(member["role"] != "learner" for member in active)
            members = sorted(member["worker_id"] for member in active)
            return cluster["quorum"] and members == names and voters == VOTERS[count]

        wait_for(f"a cluster of {count}", lambda: all(map(agrees, pods)))
        probed = {pod.probe(kind) for pod in pods for kind in ["livenessProbe", "readinessProbe"]}
        if len(self.cluster_ids) != 1 or probed != {200}:
            raise Failed(f"the clusters are {self.cluster_ids}, and the probes gave {probed}")
        return pods

    def works(self, count: int, claim: str) -> list[Pod]:
        pods = self.formed(count)
        self.send()
        wait_for("every message", self.has_delivered)
        passed(claim)
        return pods

    def scale(self, count: int) -> None:
        self.send()
        run("kubectl", "scale", f"statefulset/{RELEASE}-mqferry", f"--replicas={count}")
        if count:
            self.works(
                count, f"scaled to {count}: the same cluster, {VOTERS[count]} voting, and all delivered"
            )
        else:
            self.site.ready(RELEASE, 0)
            self.send()
            passed("scaled to 0")

    def evict(self, pod: Pod) -> int:
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.name}}
        return self.api.ask(f"{CORE}/pods/{pod.name}/eviction", "POST", eviction)[0]


def check_scaling(site: Site) -> None:
    release = Release(site)
    helm("install", RELEASE, "scaling")
    pods = release.formed(3)
    login = {"mq.password": "${dir:/opt/kafka/external-configuration/mq:password}", "tasks.max": "2"}
    topic = {"topic.creation.default.partitions": "2", "topic.creation.default.replication.factor": "1"}
    for pod, connector in zip(pods, [example("mq-source", login | topic), example("mq-sink", login)]):
        status, reply = ask(pod, "/connectors", "POST", connector)
        if status != 201:
            raise Failed(f"{connector['name']} was refused: {reply}")
    release.works(3, "three workers that start at once form one cluster, and move messages")

    for count in [5, 1, 0, 3]:
        release.scale(count)
    check_disruptions(release)
    check_upgrade(release)
    expect(max(release.arrived.values()), 1, f"so far, each of {release.sent} messages has arrived once")
    check_crashes(release)


def check_disruptions(release: Release) -> None:
    budget = f"/apis/policy/v1/namespaces/{NAMESPACE}/poddisruptionbudgets/{RELEASE}-mqferry"
    wait_for("the disruption budget", lambda: release.api.get(budget)["status"]["disruptionsAllowed"])
    _, second, third = release.formed(3)
    expect([release.evict(third), release.evict(second)], [201, 429], "only one worker is evicted at a time")
    wait_for("the evicted worker to go", lambda: third.is_gone)


def check_upgrade(release: Release) -> None:
    release.scale(4)
    secret_name = f"{RELEASE}-mqferry-cluster"
    secret, before = release.api.secret(secret_name), release.formed(4)
    release.send()
    helm("upgrade", RELEASE, "scaling", r"--set=config.task\.auto\.restart\.backoff\.ms=1000")
    after = release.works(4, "an upgrade keeps the number that kubectl has set")
    expect(set(before) & set(after), set(), "its changed setting has restarted every worker")
    expect(release.api.secret(secret_name) == secret, True, "it keeps the cluster's secret")

    # Worker 0 was restarted last, so another leads. Left to themselves, the workers would leave that one the vote.
    run("helm", "uninstall", RELEASE)
    wait_for("the workers to stop", lambda: not release.site.kubelet.present(RELEASE))
    helm("install", RELEASE, "scaling", "--set=replicas=1")
    release.works(
        1, "installed again with one worker of the four, it is the same cluster, with its connectors"
    )
    helm("upgrade", RELEASE, "scaling")
    release.works(3, "an upgrade that changes replicas scales")


def check_crashes(release: Release) -> None:
    survivor, *others = release.formed(3)
    for pod in others:
        pod.lose()
    wait_for("the quorum to go", lambda: not ask(survivor, "/cluster")[1]["quorum"])
    probed = survivor.probe("livenessProbe"), survivor.probe("readinessProbe")
    expect(probed, (200, 200), "a worker that has lost its quorum stays live and ready")

    release.send()
    survivor.lose()
    for pod in [survivor, *others]:
        release.api.get(f"{CORE}/pods/{pod.name}", "DELETE")
    wait_for("the lost pods to go", lambda: all(pod.is_gone for pod in [survivor, *others]))
    release.works(3, "after all are killed they come back at new addresses, and no message is lost")
