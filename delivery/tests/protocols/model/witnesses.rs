//! States that a scenario must reach, to show that its faults happen where they hurt.

use mqferry_delivery::stored::{Part, Stored};
use mqferry_delivery::{Label, Stop};
use stateright::{Expectation, Property};

use super::Check;
use super::calls::{Call, KafkaCall, MqCall};
use super::kafka::Epoch;
use super::promises::{is_delivered, stops};
use super::tasks::Procedure;
use super::world::World;

type Witness = Property<Check>;

const fn sometimes(name: &'static str, condition: fn(&Check, &World) -> bool) -> Witness {
    Property { expectation: Expectation::Sometimes, name, condition }
}

/// Whether some thread's run, procedure and next call pass `test`.
fn is_about_to(world: &World, test: impl Fn(usize, &Procedure, &Call) -> bool) -> bool {
    world.runs.iter().enumerate().any(|(client, run)| {
        run.threads
            .iter()
            .any(|thread| thread.next.as_ref().is_some_and(|call| test(client, &thread.procedure, call)))
    })
}

pub const MQ_COMMIT_IN_DOUBT: Witness = sometimes("an MQ commit is in doubt", |_, world| {
    world.mq.connections.values().any(|connection| connection.is_committing)
});

pub const KAFKA_COMMIT_IN_DOUBT: Witness = sometimes("a Kafka commit is in doubt", |_, world| {
    world.kafka.producers.values().any(|producer| producer.is_committing)
});

pub const FENCED_COMMIT: Witness = sometimes("a fenced producer commits", |_, world| {
    let is_fenced = |client| world.kafka.producers.get(&client).is_some_and(|it| it.epoch == Epoch::Fenced);
    is_about_to(world, |client, _, call| *call == KafkaCall::Commit.into() && is_fenced(client))
});

pub const FENCE_AFTER_CUT: Witness = sometimes("a run fences after its connection has ended", |_, world| {
    let is_cut = |client| !world.mq.connections.contains_key(&client);
    is_about_to(world, |client, _, call| *call == KafkaCall::Fence.into() && is_cut(client))
});

pub const BACKLOG: Witness = sometimes("a successor finds a backlog", |_, world| {
    is_about_to(world, |_, _, call| matches!(call, Call::Mq(MqCall::Peek(Label::Part(..)))))
});

pub const LEFTOVER_SENT: Witness = sometimes("a leftover token's batch is sent", |_, world| {
    is_about_to(world, |_, procedure, call| {
        matches!((procedure, call), (Procedure::Drain { .. }, Call::Kafka(KafkaCall::Mark(_, 1..))))
    })
});

pub const ZOMBIE_ENDS: Witness = sometimes("an old run ends", |_, world| {
    world.runs.iter().any(|run| *run.procedure() == Procedure::Ended)
});

pub const HIDDEN_NOTE: Witness =
    sometimes("an open transaction hides a claim or a marker", |_, world| world.kafka.has_hidden_note());

pub const SPLIT_BATCH: Witness = sometimes("a batch has several parts", |_, world| {
    let mut messages = world.mq.managers[0].state.iter();
    messages.any(|(label, data)| matches!(label, Label::Part(..)) && !Part::from_bytes(data).unwrap().is_last)
});

pub const OVERTAKEN: Witness = sometimes("a sink is overtaken", |_, world| {
    is_about_to(world, |_, procedure, call| {
        matches!((procedure, call), (Procedure::Deliver(..), Call::Mq(MqCall::BackOut)))
    })
});

pub const SECOND_RUN_FOUNDS: Witness = sometimes("the second run's directory is claimed", |_, world| {
    world.kafka.stable.claim.as_ref().is_some_and(|claim| claim.state.0 % 10 == 2)
});

pub const TWO_DIRECTORIES: Witness = sometimes("both queue managers have a directory", |_, world| {
    world.mq.managers.iter().all(|queues| queues.state.iter().any(|(label, _)| *label == Label::Directory))
});

pub const STOP_FOR_MARKER: Witness = sometimes("a task stops for a missing marker", |_, world| {
    stops(world).any(|stop| matches!(stop, Stop::MarkerGone(_)))
});

pub const MARKER_REWRITTEN: Witness = sometimes("a missing marker is written again", |_, world| {
    is_about_to(world, |_, procedure, call| {
        matches!((procedure, call), (Procedure::TakeOver(_), Call::Kafka(KafkaCall::Mark(_, 1..))))
    })
});

pub const STOP_FOR_RESTORE: Witness = sometimes("a task stops for a restore", |_, world| {
    stops(world).any(|stop| matches!(stop, Stop::Restored(_)))
});

pub const STOP_FOR_LOSS: Witness = sometimes("a task stops for a missing directory", |_, world| {
    stops(world).any(|stop| *stop == Stop::Lost)
});

pub const BOTH_TOPICS: Witness =
    sometimes("an old topic and all of a new one are delivered", |check, world| {
        world.kafka.generation > 0 && world.mq.delivered.contains(&0) && is_delivered(&check.scenario, world)
    });
