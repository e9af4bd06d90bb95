//! Client settings for the secure broker, and connectors that use them.

use mqferry_tests::route::Route;
use mqferry_tests::secure_broker::{Listener, SecureBroker};
use mqferry_tests::topic::Topic;
use mqferry_tests::wait;
use mqferry_tests::worker::Worker;
use serde_json::{Map, Value};

const MODULES: &str = "org.apache.kafka.common.security";
const RETURN_QUEUE: &str = "DEV.QUEUE.2";

/// As lines of a properties file, like the rest.
pub fn at(listener: Listener) -> String {
    let protocol = match listener {
        Listener::Sasl => "SASL_PLAINTEXT",
        Listener::SaslTls => "SASL_SSL",
        _ => "SSL",
    };
    format!(
        "bootstrap.servers={protocol}://{}\nsecurity.protocol={protocol}\n",
        SecureBroker::shared().address(listener)
    )
}

pub fn trusting() -> String {
    let certificate = SecureBroker::shared().authority.certificate.display();
    format!("ssl.truststore.type=PEM\nssl.truststore.location={certificate}\n")
}

pub fn password(mechanism: &str, user: &str, password: &str) -> String {
    let module = if mechanism == "PLAIN" { "plain.Plain" } else { "scram.Scram" };
    format!(
        "sasl.mechanism={mechanism}
         sasl.jaas.config={MODULES}.{module}LoginModule required username=\"{user}\" password=\"{password}\";\n"
    )
}

pub fn bearer(options: &str) -> String {
    format!(
        "sasl.mechanism=OAUTHBEARER
         sasl.jaas.config={MODULES}.oauthbearer.OAuthBearerLoginModule required {options};\n"
    )
}

pub fn kafkas_handler(url: &str, options: &str) -> String {
    let trusted = SecureBroker::shared().authority.certificate.display();
    format!(
        "sasl.login.callback.handler.class={MODULES}.oauthbearer.OAuthBearerLoginCallbackHandler
         sasl.oauthbearer.token.endpoint.url={url}\n{}",
        bearer(&format!("ssl.truststore.location=\"{trusted}\" {options}"))
    )
}

pub fn overrides(role: &str, settings: &str) -> Value {
    let settings = mqferry_client::parse_properties(settings).unwrap().into_iter();
    Map::from_iter(settings.map(|(key, value)| (format!("{role}.override.{key}"), value.into()))).into()
}

/// A source and a sink, by which a message goes from one queue through a new topic to another.
pub struct RoundTrip {
    pub route: Route,
    /// The source's name, and the sink's.
    pub names: [String; 2],
}

impl RoundTrip {
    pub fn route() -> Route {
        Route::to(Topic::create(&SecureBroker::shared().plain_address(), 1, &[]))
    }

    pub fn start(worker: &Worker, settings: &str) -> Self {
        Self::on(Self::route(), worker, settings)
    }

    pub fn on(route: Route, worker: &Worker, settings: &str) -> Self {
        let mut sink = route.sink(overrides("consumer", settings));
        sink["config"]["mq.queue"] = RETURN_QUEUE.into();
        let names = [route.source(overrides("producer", settings)), sink].map(|one| worker.rest.create(&one));
        Self { route, names }
    }

    #[track_caller]
    pub fn carry(&self, worker: &Worker, text: &str) {
        self.route.put([text]);
        let status = |name: &String| worker.rest.get(&format!("/connectors/{name}/status"))["tasks"].take();
        let look =
            || (self.route.sandbox.take(RETURN_QUEUE).map(|got| got.data), self.names.each_ref().map(status));
        wait::until(text, look, |(body, _)| body.as_deref() == Some(text.as_bytes()));
    }

    pub fn end(self, worker: &Worker) {
        self.names
            .iter()
            .for_each(|name| drop(worker.rest.send("DELETE", &format!("/connectors/{name}"), "")));
    }
}
