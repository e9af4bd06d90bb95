//! Takes over the state that IBM's connector has left.

use std::collections::BTreeMap;

use mqferry_delivery::ibm::{self, SourceState};
use mqferry_delivery::stored::Inherited;
use mqferry_delivery::{Halt, Stop};
use mqferry_mq::jms::{Body, Received, Style};
use mqferry_mq::{Access, Message, Pick, Request};

use super::shelf::OpenShelf;
use super::{ExactlyOnce, Failure, Role, halt};
use crate::kafka::{KafkaLedger, Transactional};
use crate::link::Session;
use crate::spec::{SinkSpec, SourceSpec};
use crate::task::{Context, Pace, Peer, Setback};

/// IBM's sink can leave a few, and its source one. More are some other use of the queue.
const MOST_MESSAGES: usize = 100;

/// Browses first, so that a queue with anything else on it is left untouched.
pub(super) fn from_ibm(
    queue: &mut OpenShelf,
    settings: &ExactlyOnce,
    role: Role,
    ledger: &KafkaLedger,
    context: &Context,
) -> Result<Vec<Inherited>, Halt<Failure>> {
    let texts = texts(queue)?;
    let inherited = match role {
        Role::Sink(spec) => of_sink(&texts, spec)?,
        Role::Source(spec) => {
            let [text] = &texts[..] else { return Err(foreign().into()) };
            let state = SourceState::parse(text).ok_or_else(foreign)?;
            // Kafka Connect gives its task the same id, and may have left a transaction open.
            let id = format!("{}-0", settings.transactional_prefix(context));
            Transactional::new(&spec.producer, id, context)
                .and_then(|mut producer| producer.fence())
                .map_err(halt)?;
            let committed = match state.is_delivered {
                true => None,
                false => ledger.ibm_sequence(&settings.ibm_source).map_err(halt)?,
            };
            if state.is_in_kafka(committed, &settings.offsets_topic.name)? {
                discard(queue.session, spec, &state.message_ids)?;
            }
            Vec::new()
        }
    };
    texts.iter().try_for_each(|_| queue.take_any().map(drop))?;
    let found = context.monitor.hide(&texts.join(" "));
    tracing::info!(
        "Taking over from IBM's connector, whose state is {}",
        &found[..found.floor_char_boundary(300)]
    );
    Ok(inherited)
}

/// Whether a queue without a directory holds the state of IBM's connector. Anything else on it is an error.
pub(super) fn is_present(queue: &mut OpenShelf, role: Role) -> Result<bool, Halt<Failure>> {
    let texts = texts(queue)?;
    let is_ibms = |text: &String| match role {
        Role::Sink(_) => ibm::parse_sink_state(text).is_some(),
        Role::Source(_) => SourceState::parse(text).is_some(),
    };
    if texts.iter().all(is_ibms) { Ok(!texts.is_empty()) } else { Err(foreign().into()) }
}

fn foreign() -> Stop {
    Stop::Foreign(", nor that of IBM's connector of this kind".into())
}

/// Every message on a queue that has no directory.
pub(super) fn texts(queue: &mut OpenShelf) -> Result<Vec<String>, Halt<Failure>> {
    let text = |message: &Message| match Received::of(message, Style::Jms).ok()?.body().ok()? {
        Body::Text(text) => Some(text.to_string()),
        _ => None,
    };
    let mut texts = Vec::new();
    queue.browse(None, |message| {
        let is_within_limit = texts.len() < MOST_MESSAGES;
        texts.push(text(&message).filter(|_| is_within_limit));
        texts.last().is_some_and(Option::is_some)
    })?;
    Ok(texts.into_iter().collect::<Option<_>>().ok_or_else(foreign)?)
}

pub(super) fn of_sink(texts: &[String], spec: &SinkSpec) -> Result<Vec<Inherited>, Stop> {
    let mut positions = BTreeMap::new();
    for text in texts {
        for (partition, next) in ibm::parse_sink_state(text).ok_or_else(foreign)? {
            let known: &mut i64 = positions.entry(partition).or_default();
            *known = next.max(*known);
        }
    }
    if spec.flow.stages.routes() && !positions.is_empty() {
        let cure = "Stop IBM's connector cleanly, so that its consumer group is up to date, and then clear the queue";
        return Err(Stop::Ibm(format!("which names topics as the transforms leave them. {cure}")));
    }
    let count = positions.len();
    positions.retain(|partition, _| spec.topics.may_cover(&partition.topic));
    if positions.is_empty() && count > 0 {
        return Err(Stop::Ibm(
            "but only for topics that this sink does not read. Give it a queue of its own".into(),
        ));
    }
    Ok(positions.into_iter().map(|(partition, next)| Inherited { partition, next }).collect())
}

/// Gets the messages that Kafka has already. Beside another reader, one that is locked would look gone, or be
/// mistaken for a later one with its id.
fn discard(session: &mut Session, spec: &SourceSpec, ids: &[[u8; 24]]) -> Result<(), Failure> {
    let destination = &spec.input.destination;
    let input = match destination.topic_string() {
        // A durable subscription has one reader at a time.
        Some(_) => Some(session.call(|mq| mq.open_input(&spec.input))?),
        None => session.open_unless_in_use(destination, Access::GetAlone)?,
    };
    let Some(input) = input else {
        let cause = format!(
            "the last batch of IBM's connector is in Kafka, and may be locked on queue {destination}. To remove it, no \
             other program may have that queue open for a moment"
        );
        return Err(Setback::wait(Peer::Mq, Pace::Queue, cause).into());
    };
    let mut absent = 0;
    for id in ids {
        let request = Request { pick: Pick::MessageId(*id), truncate_to: Some(0), ..Request::default() };
        absent += usize::from(session.call(|mq| mq.receive(&input, request))?.is_none());
    }
    if absent > 0 {
        tracing::warn!(
            "{absent} messages that IBM's connector last sent have since expired, or gone to another reader"
        );
    }
    Ok(session.call(|mq| mq.close(input))?)
}
