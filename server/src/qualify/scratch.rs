//! Makes sure that the scratch objects are nobody's, and empties the queues afterwards.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use mqferry_contract::Scratch;
use mqferry_mq::{Access, Connection, Destination, Input, Manager};
use mqferry_worker::{MqNeed, Validated, kafka};

use super::site::Site;

const GETS_PER_COMMIT: usize = 100;

pub fn script(scratch: &Scratch, connector: &Validated) -> String {
    let named = connector.endpoint().user().filter(|user| connector.secrets.hide(user) == *user);
    let (user, advice) = match named {
        Some(user) => (user.replace('\'', "''"), ""),
        None => ("mqferry".into(), "* Replace mqferry with the user that the connection runs as.\n"),
    };
    let grant = |object: String, authorities: &str| {
        format!("SET AUTHREC {object} +\n       PRINCIPAL('{user}') AUTHADD({authorities})")
    };
    let grants = [
        grant("OBJTYPE(QMGR)".into(), "CONNECT,INQ"),
        grant(format!("OBJTYPE(QUEUE) PROFILE('{}')", scratch.name("**")), "PUT,GET,BROWSE,INQ"),
        grant(format!("OBJTYPE(TOPIC) PROFILE('{}')", scratch.name("TOPIC")), "PUB,SUB,RESUME"),
    ];
    format!("{}\n{advice}{}", scratch.script(), grants.join("\n"))
}

/// Changes nothing.
pub fn inspect(site: &Site) -> Result<&Manager> {
    let prefix = site.scratch.name("");
    for need in site.connector.mq_needs() {
        let queue = match &need {
            MqNeed::Read(input) => &input.destination,
            MqNeed::Put(queue, _)
            | MqNeed::DeadLetters(queue)
            | MqNeed::State(queue)
            | MqNeed::Browse(queue) => queue,
        };
        ensure!(
            !queue.queue().starts_with(&prefix),
            "the connector itself uses {queue}. Name another prefix"
        );
    }
    let (mut mq, manager) = site.connect()?;
    let mut occupied = Vec::new();
    for name in site.scratch.queues() {
        let depth =
            depth(&mut mq, &name).context("a scratch queue is not usable. Add --mqsc for their set-up")?;
        occupied.extend((depth > 0).then(|| format!("{name} ({depth})")));
    }
    if !occupied.is_empty() {
        bail!(
            "these scratch queues hold messages, so nothing is touched: {}. If an earlier run left them, \
             remove them with CLEAR QLOCAL",
            occupied.join(", ")
        );
    }
    try_authorities(mq, &site.scratch)
        .context("the scratch objects cannot be used. Add --mqsc for their authorities")?;
    let Some(topics) = &site.topics else { return Ok(manager) };
    let (reader, own) = (site.reader(topics)?, &site.connector);
    for topic in [&topics.messages, &topics.markers] {
        let is_own = own.covers_topic(topic)
            || own.offsets_topic() == Some(topic)
            || own.dead_letter_topic().as_ref() == Some(topic);
        ensure!(!is_own, "the connector itself uses topic {topic}. Name another");
        let is_unused =
            kafka::is_topic_unused(&reader, topic).map_err(|cause| anyhow!("topic {topic}: {cause}"))?;
        ensure!(is_unused, "topic {topic} has had records, so nothing is touched. Name a new one");
    }
    Ok(manager)
}

/// It also finds a queue that another program reads.
fn try_authorities(mut mq: Connection, scratch: &Scratch) -> Result<()> {
    for name in scratch.queues() {
        for access in [Access::GetAlone, Access::Browse, Access::Put] {
            mq.open(&destination(&name)?, access).and_then(|queue| mq.close(queue))?;
        }
    }
    let topic = Destination::topic(&scratch.topic()).map_err(|why| anyhow!(why))?;
    mq.open(&topic, Access::Put)?;
    mq.open_input(&Input { destination: topic, selector: None, subscription: None })?;
    Ok(())
}

/// Whatever they hold was put by this run.
pub fn empty(site: &Site) -> Result<()> {
    let (mut mq, _) = site.connect()?;
    for name in site.scratch.queues() {
        if depth(&mut mq, &name)? == 0 {
            continue;
        }
        let queue = mq.open(&destination(&name)?, Access::GetShared)?;
        for count in 1.. {
            let is_empty = mq.get(&queue, Duration::ZERO)?.is_none();
            if is_empty || count % GETS_PER_COMMIT == 0 {
                mq.commit()?;
            }
            if is_empty {
                break;
            }
        }
        mq.close(queue)?;
        ensure!(
            depth(&mut mq, &name)? == 0,
            "{name} holds messages that another connection has not committed"
        );
    }
    Ok(())
}

pub fn destination(name: &str) -> Result<Destination> {
    name.parse().map_err(|why: String| anyhow!(why))
}

/// An alias has none, so it cannot lead the test to somebody's queue.
fn depth(mq: &mut Connection, name: &str) -> Result<i32> {
    let queue = mq.open(&destination(name)?, Access::Inquire)?;
    let depth = mq.depth(&queue).with_context(|| format!("{name} must be a local queue"))?;
    mq.close(queue)?;
    Ok(depth)
}
