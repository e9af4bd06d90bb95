//! What must hold in every state, and what it is to have finished.

use mqferry_delivery::stored::{Part, Stored};
use mqferry_delivery::{Label, Stop};
use stateright::Property;

use super::Check;
use super::calls::Number;
use super::scenario::Scenario;
use super::tasks::{DAMAGED, Procedure};
use super::world::World;

pub const NEVER_TWICE: &str = "never twice";
pub const NEVER_LOST: &str = "never lost";
pub const IN_ORDER: &str = "in order";
pub const ONE_MANAGER: &str = "all on one queue manager";
pub const NO_NEEDLESS_STOP: &str = "no stop without a cause";

pub fn all() -> Vec<Property<Check>> {
    vec![
        Property::always(NEVER_TWICE, |check: &Check, world| never_twice(&check.scenario, world)),
        Property::always(NEVER_LOST, |check: &Check, world| never_lost(&check.scenario, world)),
        Property::always(IN_ORDER, |check: &Check, world| in_order(&check.scenario, world)),
        Property::always(ONE_MANAGER, |_, world: &World| world.mq.used.count_ones() <= 1),
        Property::always(NO_NEEDLESS_STOP, |_, world| stops(world).all(|stop| has_cause(stop, world))),
    ]
}

fn output<'a>(scenario: &Scenario, world: &'a World) -> &'a [Number] {
    if scenario.is_sink { &world.mq.delivered } else { &world.kafka.committed }
}

/// After a restore this covers only what Kafka had recorded by then, except for a source with one task.
fn never_twice(scenario: &Scenario, world: &World) -> bool {
    let recorded =
        world.recorded_at_restore.as_ref().filter(|_| scenario.is_sink || !scenario.has_one_task());
    let is_excused = |number| recorded.is_some_and(|recorded| !recorded.contains(number));
    let output = output(scenario, world);
    output.iter().enumerate().all(|(at, number)| !output[..at].contains(number) || is_excused(number))
}

fn never_lost(scenario: &Scenario, world: &World) -> bool {
    let output = output(scenario, world);
    if scenario.is_sink {
        // Kafka keeps a sink's records, so a loss is a gap. One at the end keeps it from finishing.
        return output.iter().all(|number| number % 10 == 0 || output.contains(&(number - 1)));
    }
    let staged_bytes = |number| -> usize {
        let messages = world.mq.contents().flat_map(|queues| &queues.state);
        let parts = messages.filter(|(label, _)| matches!(label, Label::Part(..)));
        let parts = parts.map(|(_, data)| Part::from_bytes(data).unwrap());
        parts.map(|part| part.data.iter().filter(|byte| **byte == number).count()).sum()
    };
    let is_kept = |number| {
        output.contains(&number)
            || world.mq.contents().any(|queues| queues.source.contains(&number))
            || staged_bytes(number) >= scenario.message_bytes
    };
    let mut numbers = (0..scenario.managers as Number).flat_map(|at| 10 * at..10 * at + scenario.messages);
    !output.contains(&DAMAGED) && numbers.all(is_kept)
}

fn in_order(scenario: &Scenario, world: &World) -> bool {
    let output = output(scenario, world);
    let follows = |(at, number): (usize, &Number)| number % 10 == 0 || output[..at].contains(&(number - 1));
    !(scenario.is_sink || scenario.has_one_task()) || output.iter().enumerate().all(follows)
}

pub fn stops(world: &World) -> impl Iterator<Item = &Stop> {
    world.runs.iter().filter_map(|run| match run.procedure() {
        Procedure::Stopped(stop) => Some(stop),
        _ => None,
    })
}

fn has_cause(stop: &Stop, world: &World) -> bool {
    match stop {
        Stop::Restored(_) | Stop::Lost => world.recorded_at_restore.is_some(),
        Stop::MarkerGone(_) => world.has_lost_marker,
        _ => false,
    }
}

/// Everything is delivered and nothing is staged, or a person has been called.
pub fn is_finished(scenario: &Scenario, world: &World) -> bool {
    stops(world).next().is_some() || is_delivered(scenario, world)
}

pub fn is_delivered(scenario: &Scenario, world: &World) -> bool {
    let Some(claim) = &world.kafka.stable.claim else { return false };
    let is_out = |number| output(scenario, world).contains(&number);
    if scenario.is_sink {
        let partitions = scenario.roles.iter().flat_map(|role| role.partitions);
        return partitions.flat_map(|partition| world.kafka.records(*partition, scenario)).all(is_out);
    }
    let first = 10 * claim.home.manager_id.parse::<Number>().unwrap();
    let mut messages = world.mq.contents().flat_map(|queues| &queues.state);
    (first..first + scenario.messages).all(is_out)
        && !messages.any(|(label, _)| matches!(label, Label::Part(..)))
}
