"""What the chart's values do, apart from scaling."""

import base64
from functools import partial

from control_plane import CHART, CORE, NAMESPACE, VALUES, helm
from peers import mq
from site_under_test import Site, ask, example
from support import Failed, binary, expect, passed, refusal, request, run, wait_for

REFUSED = {
    "bootstrapServers=": "bootstrapServers is required",
    "replica=5": "replica",
    "authentication.type=plain": "passwordSecret",
    "authentication.username=ann": "type",
    r"config.data\.dir=/tmp": "must not have data.dir",
    r"config.cluster\.secret=x": "must not have cluster.secret",
    r"tls.enabled=true,config.security\.protocol=PLAINTEXT": "must not have security.protocol",
    "serviceMonitor.enabled=true,rest.users.secretName=rest-logins": "the metrics need a login",
}
LOGINS = ["scram-256", "plain", "mutual-tls", "oauth", "oauth-token", "custom"]


def check_values(site: Site) -> None:
    run("helm", "lint", "--strict", CHART, "--values", VALUES / "everything.yaml")
    for values, cause in REFUSED.items():
        said = refusal(partial(helm, "template", "bad", "least", "--set", values))
        if cause not in said:
            raise Failed(f"{values} was refused without {cause!r}: {said}")
    passed(f"{len(REFUSED)} faulty sets of values are refused, each with its cause")

    helm("install", "least", "least")
    helm("install", "everything", "everything")
    pods = site.ready("least", 3)
    nodes = [site.api.get(f"/api/v1/nodes/{pod.spec['nodeName']}") for pod in pods]
    zones = sorted(node["metadata"]["labels"]["topology.kubernetes.io/zone"] for node in nodes)
    expect(zones, ["a", "b", "c"], "with the default values, three workers are ready in three zones")
    said = refusal(lambda: run("kubectl", "run", "root", "--image=none", "--dry-run=server"))
    expect("violates PodSecurity" in said, True, "the namespace that took them refuses an unrestricted pod")
    paths = [mount["mountPath"] for mount in pods[0].worker["volumeMounts"]]
    expect([path for path in paths if "serviceaccount" in path], [], "they have no token for the API server")
    run("helm", "uninstall", "least")

    [pod] = site.ready("everything", 1)
    rest = (pod.address, pod.port("rest"), True)
    ann = {"Authorization": "Basic " + base64.b64encode(b"ann:sesame").decode()}
    answers = [request(rest, "/connectors", headers=login)[0] for login in [{}, ann]]
    expect(answers, [401, 200], "with every value set, REST has TLS and needs a login")
    expect(pod.probe("livenessProbe"), 200, "the probes need none")
    settings = (pod.volumes["settings"] / "worker.properties").read_text().splitlines()
    expect("memory.budget.bytes=134217728" in settings, True, "a large number stays whole")
    expect(
        pod.spec["terminationGracePeriodSeconds"] > 60 + 60 + 10, True, "the grace period follows the drain"
    )
    scrape(site, "everything")
    run("helm", "uninstall", "everything")
    check_access(site)
    check_replicas(site)


def scrape(site: Site, release: str) -> None:
    """Follows the ServiceMonitor to its targets."""
    monitors = f"/apis/monitoring.coreos.com/v1/namespaces/{NAMESPACE}/servicemonitors"
    monitor = site.api.get(f"{monitors}/{release}-mqferry")["spec"]
    [endpoint], answers = monitor["endpoints"], []
    token = endpoint["authorization"]["credentials"]
    login = {"Authorization": f"Bearer {site.api.secret(token['name'])[token['key']]}"}
    for service in site.api.get(f"{CORE}/services")["items"]:
        if monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items():
            [port] = [port for port in service["spec"]["ports"] if port["name"] == endpoint["port"]]
            for pod in filter(lambda pod: pod.has(service["spec"]["selector"]), site.kubelet.present()):
                address = (pod.address, pod.port(port["targetPort"]), endpoint["scheme"] == "https")
                answers.append(request(address, endpoint["path"], headers=login)[0])
    expect(answers, [200], "the ServiceMonitor leads to the worker's metrics, once")


def check_access(site: Site) -> None:
    helm("install", "access", "providers", "--set=replicas=0")
    token = site.api.create(f"{CORE}/serviceaccounts/access-mqferry/token", {"spec": {}})["status"]["token"]
    wanted = {
        ("GET", f"{CORE}/secrets/mq-login"): 200,
        ("GET", f"{CORE}/configmaps/mq"): 200,
        ("GET", f"{CORE}/secrets/ferry"): 403,
        ("GET", f"{CORE}/secrets"): 403,
        ("GET", f"{CORE}/configmaps/access-mqferry"): 403,
        ("GET", "/api/v1/namespaces/default/secrets/mq-login"): 403,
        ("DELETE", f"{CORE}/secrets/mq-login"): 403,
    }
    login = {"Authorization": f"Bearer {token}"}
    found = {
        (verb, path): request(("127.0.0.1", 6443, True), path, verb, None, login)[0] for verb, path in wanted
    }
    expect(
        found, wanted, "the service account can read the Secret and the ConfigMap that are named, and no more"
    )


def check_replicas(site: Site) -> None:
    """No node takes these pods."""
    release = "a-release-with-the-longest-name-that-helm-will-take-x"
    selector = f"--selector=app.kubernetes.io/instance={release}"
    change = partial(helm, "upgrade", release, "least", "--install", "--set=nodeSelector.pool=none")
    replicas = partial(run, "kubectl", "get", "statefulset", selector, "-o=jsonpath={..spec.replicas}")
    change("--set=replicas=0")
    run("kubectl", "scale", "statefulset", selector, "--replicas=1")
    wait_for("a pod of the longest name", lambda: run("kubectl", "get", "pods", selector, "-o=name"))
    said = refusal(partial(change, "--set=replicas=2"))
    change("--set=replicas=2", "--force-conflicts")
    expect(("conflict" in said, replicas()), (True, "2"), "Helm takes replicas back from kubectl, if forced")
    run("helm", "rollback", release, "1")
    expect(replicas(), "0", "a rollback restores the number of its revision")


def check_logins(site: Site) -> None:
    """To be ready, a first worker must have written to Kafka."""
    wrong = "--set=authentication.passwordSecret.password=wrong"
    helm("install", "locked-out", "scram-256", wrong, "--set=replicas=3")
    for name in LOGINS:
        helm("install", name, name)
    for name in LOGINS:
        [pod] = site.ready(name, 1)
        expect(pod.probe("livenessProbe"), 200, f"a worker logs in to Kafka, and is ready: {name}")

    [pod] = site.kubelet.present("mutual-tls")
    user = [
        f"--{option}={site.certificates}/{file}"
        for option, file in [("cert", "user.crt"), ("key", "user.key")]
    ]
    url = f"https://{pod.address}:{pod.port('rest')}"
    run(binary(), "cluster", "status", "--url", url, f"--ca={site.certificates}/ca.crt", *user)
    probes = (pod.address, pod.port(pod.worker["readinessProbe"]["httpGet"]["port"]), False)
    expect(
        request(probes, "/connectors")[0],
        401,
        "where REST needs a certificate, the probes' port is no way in",
    )
    run("helm", "uninstall", *LOGINS)

    pod = site.kubelet.present("locked-out")[0]
    wait_for("the refused login in the log", lambda: "refuses the login" in pod.log.read_text())
    probed = pod.probe("livenessProbe"), pod.probe("readinessProbe")
    expect(probed, (200, 503), "with a wrong password a worker is live and not ready, and logs why")
    helm("upgrade", "locked-out", "scram-256", "--set=replicas=3", "--set=minReadySeconds=0")
    wait_for("the last worker", lambda: [pod for pod in site.kubelet.present("locked-out") if pod.is_ready])
    passed("an upgrade with the right one gets under way, although no worker was ready")
    run("helm", "uninstall", "locked-out")


def check_providers(site: Site) -> None:
    helm("install", "providers", "providers")
    [pod] = site.ready("providers", 1)
    references = {
        "mq.password": f"${{secrets:{NAMESPACE}/mq-login:password}}",
        "mq.queue": f"${{configmaps:{NAMESPACE}/mq:queue}}",
    }
    created = ask(pod, "/connectors", "POST", example("mq-source", references))
    expect(created[0], 201, "a connector can refer to a Secret and a ConfigMap that are named")
    other = example("mq-sink", {"mq.password": f"${{secrets:{NAMESPACE}/ferry:password}}"})
    status, reply = ask(pod, "/connectors", "POST", other)
    expect((status, "HTTP 403" in reply["message"]), (400, True), "it cannot refer to another Secret")
    mq("put", "DEV.QUEUE.3", "referred\n")
    wait_for("the message to be taken", lambda: mq("depth", "DEV.QUEUE.3").strip() == "0")
    passed("the source reads the queue that the ConfigMap names")
    run("helm", "uninstall", "providers")
