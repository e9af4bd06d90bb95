//! Makes every native client, with its stores read afresh and its OAuth token kept current.
//!
//! librdkafka asks for tokens only when it is polled. An admin client never is, nor is a sink's consumer
//! while its queue is full, so each client that needs tokens has a thread to hand them over.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rdkafka::admin::AdminClient;
use rdkafka::bindings as sys;
use rdkafka::config::FromClientConfigAndContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::producer::{BaseProducer, Producer, ProducerContext};
use rdkafka::{ClientConfig, ClientContext};

use super::health::Health;
use super::security::{Security, Token, Tokens};
use crate::task::Backoff;

/// Between tokens, however short their lives.
const SHORTEST_RENEWAL: Duration = Duration::from_millis(500);

/// All that a client is made from. `config` holds no secret.
#[derive(Clone, Debug)]
pub(super) struct Blueprint {
    pub config: ClientConfig,
    /// An error is a fault in the settings that matters only if this client is ever needed.
    pub security: Result<Arc<Security>, String>,
}

impl Blueprint {
    pub fn create<T: Handle + FromClientConfigAndContext<Health>>(&self) -> Result<Native<T>, String> {
        self.create_with(|health| health)
    }

    pub fn create_with<C: ClientContext, T: Handle + FromClientConfigAndContext<C>>(
        &self,
        context: impl FnOnce(Health) -> C,
    ) -> Result<Native<T>, String> {
        let (security, mut config) = (self.security.clone()?, self.config.clone());
        security.apply(&mut config)?;
        let health = Health::new(security.clone(), fetch_wait(&config));
        let client: T = config.create_with_context(context(health.clone())).map_err(|error| match error {
            // Its text would quote the value.
            rdkafka::error::KafkaError::ClientConfig(_, _, key, _) => format!("librdkafka refuses its {key}"),
            error => error.to_string(),
        })?;
        let renewal = security.tokens.clone().map(|tokens| Renewal::start(client.pointer(), tokens, health));
        Ok(Native { _renewal: renewal.transpose().map_err(|error| error.to_string())?, client })
    }
}

/// A sink's consumer always has the setting.
fn fetch_wait(config: &ClientConfig) -> Duration {
    Duration::from_millis(config.get("fetch.wait.max.ms").and_then(|millis| millis.parse().ok()).unwrap_or(0))
}

pub(super) trait Handle {
    /// Valid for as long as `self`, wherever that moves.
    fn pointer(&self) -> *mut sys::rd_kafka_t;
}

impl Handle for AdminClient<Health> {
    fn pointer(&self) -> *mut sys::rd_kafka_t {
        self.inner().native_ptr()
    }
}

impl Handle for BaseConsumer<Health> {
    fn pointer(&self) -> *mut sys::rd_kafka_t {
        self.client().native_ptr()
    }
}

impl<C: ProducerContext> Handle for BaseProducer<C> {
    fn pointer(&self) -> *mut sys::rd_kafka_t {
        self.client().native_ptr()
    }
}

pub(super) struct Native<T> {
    /// First, so that it lets go of the client before that is destroyed.
    _renewal: Option<Renewal>,
    client: T,
}

impl<T> Deref for Native<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.client
    }
}

struct Pointer(*mut sys::rd_kafka_t);

// SAFETY: a librdkafka client may be used from any thread.
unsafe impl Send for Pointer {}

/// The client while it lives, and the signal that it has gone.
struct Renewal(Arc<(Mutex<Option<Pointer>>, Condvar)>);

impl Renewal {
    fn start(client: *mut sys::rd_kafka_t, tokens: Arc<Tokens>, health: Health) -> std::io::Result<Self> {
        let shared = Arc::new((Mutex::new(Some(Pointer(client))), Condvar::new()));
        let renewal = Self(shared.clone());
        std::thread::Builder::new().name("kafka-tokens".into()).spawn(move || {
            let mut backoff = Backoff::OUTAGE;
            loop {
                let token = tokens.current();
                let mut client = shared.0.lock();
                let Some(pointer) = &*client else { return };
                let outcome =
                    token.and_then(|token| hand_over(pointer, &token, &tokens.extensions).map(|()| token));
                let pause = match &outcome {
                    Ok(token) => {
                        backoff.reset();
                        token.time_to_renewal().max(SHORTEST_RENEWAL)
                    }
                    Err(_) => backoff.next(),
                };
                health.note_token(outcome.err());
                if !shared.1.wait_while_for(&mut client, |client| client.is_some(), pause).timed_out() {
                    return;
                }
            }
        })?;
        Ok(renewal)
    }
}

impl Drop for Renewal {
    fn drop(&mut self) {
        *self.0.0.lock() = None;
        self.0.1.notify_all();
    }
}

fn hand_over(client: &Pointer, token: &Token, extensions: &[String]) -> Result<(), String> {
    let native = |text: &String| CString::new(text.as_str()).map_err(|_| "the token is malformed".to_owned());
    let extensions: Vec<CString> = extensions.iter().map(native).collect::<Result<_, _>>()?;
    let mut pointers: Vec<_> = extensions.iter().map(|text| text.as_ptr()).collect();
    let (value, mut complaint) = (native(&token.value)?, [0; 128]);
    // SAFETY: a `Pointer` exists only while its client does. Each length is its array's, and all is copied.
    let outcome = unsafe {
        sys::rd_kafka_oauthbearer_set_token(
            client.0,
            value.as_ptr(),
            token.expires_ms,
            // The broker takes the principal from the token.
            c"token".as_ptr(),
            pointers.as_mut_ptr(),
            pointers.len(),
            complaint.as_mut_ptr(),
            complaint.len(),
        )
    };
    if Code::from(outcome) == Code::NoError {
        Ok(())
    } else {
        Err("the token is malformed or has expired".into())
    }
}
