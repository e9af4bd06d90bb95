"""What the workers talk to: a real Kafka broker, a source of OAuth tokens, and the sandbox."""

import base64
import json
import os
import socket
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from support import binary, run, start, wait_for

PASSWORD = "pa$$w0rd $(POD_NAME) #1"
MODULES = "org.apache.kafka.common.security"
LOG_SETTINGS = """
rootLogger=WARN, out
appender.out.type=Console
appender.out.name=out
logger.server.name=kafka.server.KafkaRaftServer
logger.server.level=INFO
"""


class Kafka:
    """Plain on 9092, SASL over TLS on 9093, and mutual TLS on 9094."""

    def __init__(self, folder: Path, certificates: Path) -> None:
        folder.mkdir()
        self.log = folder / "kafka.log"
        identity = [(certificates / f"server.{kind}").read_text() for kind in ["key", "crt"]]
        (folder / "server.pem").write_text("".join(identity))
        (folder / "log4j2.properties").write_text(LOG_SETTINGS)
        listeners = "PLAINTEXT://127.0.0.1:9092,SASL_SSL://127.0.0.1:9093,SSL://127.0.0.1:9094"
        logins = {
            "plain": f'plain.PlainLoginModule required user_$$ferry="{PASSWORD}";',
            "scram-sha-256": "scram.ScramLoginModule required;",
            "scram-sha-512": "scram.ScramLoginModule required;",
            "oauthbearer": 'oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="kafka";',
        }
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": "1@127.0.0.1:9091",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://127.0.0.1:9091",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL,CONTROLLER:PLAINTEXT",
            "log.dirs": "data",
            "log.cleaner.dedupe.buffer.size": 4194304,
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": "server.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": certificates / "ca.crt",
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": ",".join(logins).upper(),
        }
        for mechanism, login in logins.items():
            settings[f"listener.name.sasl_ssl.{mechanism}.sasl.jaas.config"] = f"{MODULES}.{login}"
        lines = [f"{key}={value}\n" for key, value in settings.items()]
        (folder / "server.properties").write_text("".join(lines))

        java = ["java", "-cp", f"{os.environ['MQFERRY_PEERS']}/jars/*", "-Xmx1G", "-XX:TieredStopAtLevel=1"]
        java += ["-XX:+UseSerialGC", "-Dlog4j2.configurationFile=log4j2.properties"]
        users = [f'--add-scram=SCRAM-SHA-{bits}=[name=ferry,password="{PASSWORD}"]' for bits in [256, 512]]
        storage = "kafka.tools.StorageTool format -t bXFmZXJyeS10ZXN0cy0wMQ -c server.properties"
        run(*java, *storage.split(), *users, folder=folder)
        start(self.log, *java, "kafka.Kafka", "server.properties")

    def wait(self) -> None:
        wait_for("Kafka", lambda: "Kafka Server started" in self.log.read_text())


def unsigned_token() -> str:
    """The broker's default validator takes these."""
    now = int(time.time())
    parts = [{"alg": "none"}, {"sub": "ferry", "iat": now - 1, "exp": now + 3600}]
    return "".join(base64.urlsafe_b64encode(json.dumps(p).encode()).decode().rstrip("=") + "." for p in parts)


class TokenEndpoint(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        is_known = login == f"ferry:{PASSWORD}" and "scope=kafka" in form
        body = json.dumps({"access_token": unsigned_token()} if is_known else {"error": "invalid_client"})
        self.send_response(200 if is_known else 401)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def serve_tokens(certificates: Path) -> None:
    server, context = HTTPServer(("127.0.0.1", 8443), TokenEndpoint), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates / "server.crt", certificates / "server.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def sandbox_listens() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", 1414)) == 0


def mq(verb: str, queue: str, text: str = "") -> str:
    return run(binary(), "mq", verb, queue, "--library", "sandbox", text=text)
