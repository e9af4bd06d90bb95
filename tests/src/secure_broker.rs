//! A real broker with a listener for each way to connect, and an authorizer.

use std::collections::BTreeMap;
use std::process::Child;
use std::sync::LazyLock;

use crate::broker::Broker;
use crate::certificates::Authority;
use crate::peers;
use crate::process::free_port;

/// Of every user, for PLAIN and SCRAM.
pub const PASSWORD: &str = "k4fka-pw";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Listener {
    Tls,
    /// Demands a client certificate.
    Mutual,
    /// Its certificate is for another host.
    Misnamed,
    Sasl,
    SaslTls,
}

/// User `app` may do anything, as may the certificate `app` and whoever gives no name. Others need ACLs.
pub struct SecureBroker {
    pub authority: Authority,
    broker: Broker,
    ports: BTreeMap<Listener, u16>,
}

impl SecureBroker {
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<(SecureBroker, Child)> = LazyLock::new(|| {
            let secure = SecureBroker::started();
            let undertaker = secure.broker.undertaker(&[&secure.authority.path("")]);
            (secure, undertaker)
        });
        &SHARED.0
    }

    pub fn plain_address(&self) -> String {
        self.broker.address()
    }

    pub fn address(&self, listener: Listener) -> String {
        format!("127.0.0.1:{}", self.ports[&listener])
    }

    fn started() -> Self {
        use Listener::*;
        let authority = Authority::create();
        let protocols = [
            (Tls, "SSL"),
            (Mutual, "SSL"),
            (Misnamed, "SSL"),
            (Sasl, "SASL_PLAINTEXT"),
            (SaslTls, "SASL_SSL"),
        ];
        let ports = BTreeMap::from(protocols.map(|(listener, _)| (listener, free_port())));
        let name = |listener: &Listener| format!("{listener:?}").to_uppercase();
        let listeners: String =
            ports.iter().map(|(at, port)| format!(",{}://127.0.0.1:{port}", name(at))).collect();
        let protocols = protocols.map(|(at, protocol)| format!("{}:{protocol}", name(&at))).join(",");
        let mut settings = format!(
            "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,{protocols}
             authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
             super.users=User:ANONYMOUS;User:app;User:CN=app,O=Tests
             ssl.keystore.type=PEM
             ssl.truststore.type=PEM
             {}
             listener.name.mutual.ssl.client.auth=required
             listener.name.misnamed.ssl.keystore.location={}
             sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
             # With any limit set, a session also ends when its token does.
             connections.max.reauth.ms=3600000\n",
            authority.settings("", &authority.issue("broker")),
            authority.issue_for("misnamed", "DNS:elsewhere.test").keystore.display()
        );
        let users =
            ["app", "stranger", "onlooker"].map(|user| format!("user_{user}=\"{PASSWORD}\"")).join(" ");
        for listener in ["sasl", "sasltls"] {
            for (mechanism, module, options) in [
                ("plain", "plain.Plain", &*users),
                ("scram-sha-256", "scram.Scram", ""),
                ("scram-sha-512", "scram.Scram", ""),
                ("oauthbearer", "oauthbearer.OAuthBearer", "unsecuredLoginStringClaim_sub=broker"),
            ] {
                settings += &format!(
                    "listener.name.{listener}.{mechanism}.sasl.jaas.config=\
                     org.apache.kafka.common.security.{module}LoginModule required {options};\n"
                );
            }
        }
        let [short, long] = [256, 512].map(|bits| format!("SCRAM-SHA-{bits}=[name=app,password={PASSWORD}]"));
        let mut broker =
            Broker::formatted_with(peers::java, &listeners, &settings, &["-S", &short, "-S", &long]);
        broker.start();
        Self { authority, broker, ports }
    }
}
