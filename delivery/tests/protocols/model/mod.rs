//! Checks every interleaving of the product's procedures with a model of MQ and Kafka.
//!
//! `MQFERRY_MODEL_FAULTS=N` allows N more faults in each scenario, and `--nocapture` shows the numbers of states.
//! A browse of the state queue and a read of the offsets topic are each one step here.

pub mod calls;
pub mod kafka;
pub mod mq;
pub mod promises;
pub mod scenario;
mod shared;
pub mod tasks;
mod thread;
pub mod witnesses;
mod world;

use std::collections::HashSet;
use std::sync::Mutex;

use stateright::{Checker, Expectation, HasDiscoveries, Model, Path, Property};

use scenario::{Flaw, Scenario};
use shared::fingerprint;
use world::{Step, World};

/// A run's place among the roles, which also names its connection and its producer.
pub type Client = usize;

/// Connections and producers whose run has gone are numbered from here.
pub const ABANDONED: Client = 100;

const CAN_FINISH: &str = "can finish without another fault";

pub struct Check {
    scenario: Scenario,
    properties: Vec<Property<Self>>,
    progress: Mutex<Progress>,
    stuck: HashSet<u64>,
}

/// Tasks retry for ever, so a hang is a cycle, which stateright's `eventually` does not see. This finds one as a
/// state from which no steps lead to a finished one.
#[derive(Default)]
struct Progress {
    /// The state after each step that is not a fault, and the state before it.
    steps: Vec<(u64, u64)>,
    finished: HashSet<u64>,
    unfinished: HashSet<u64>,
}

impl Progress {
    fn stuck(mut self) -> HashSet<u64> {
        self.steps.sort_unstable();
        let mut hopeful = Vec::from_iter(self.finished);
        while let Some(state) = hopeful.pop() {
            let first = self.steps.partition_point(|(after, _)| *after < state);
            let inward = self.steps[first..].iter().take_while(|(after, _)| *after == state);
            hopeful.extend(inward.map(|(_, before)| *before).filter(|before| self.unfinished.remove(before)));
        }
        self.unfinished
    }
}

impl Model for Check {
    type State = World;
    type Action = Step;

    fn init_states(&self) -> Vec<World> {
        vec![World::new(&self.scenario)]
    }

    fn actions(&self, world: &World, steps: &mut Vec<Step>) {
        let mut progress = self.progress.lock().unwrap();
        let is_finished = promises::is_finished(&self.scenario, world);
        if is_finished { &mut progress.finished } else { &mut progress.unfinished }
            .insert(fingerprint(world));
        world.steps(&self.scenario, steps);
    }

    fn next_state(&self, before: &World, step: Step) -> Option<World> {
        let mut after = before.clone();
        after.take(step, &self.scenario);
        if !matches!(step, Step::Fault(..)) {
            self.progress.lock().unwrap().steps.push((fingerprint(&after), fingerprint(before)));
        }
        Some(after)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        self.properties.clone()
    }
}

fn explore(
    scenario: &Scenario,
    properties: Vec<Property<Check>>,
    stuck: HashSet<u64>,
) -> impl Checker<Check> + use<> {
    let check = Check { scenario: scenario.clone(), properties, progress: Mutex::default(), stuck };
    check.checker().finish_when(HasDiscoveries::AnyFailures).spawn_bfs().join()
}

fn narrate(path: Path<World, Step>) -> String {
    let line = |(world, step): (World, Option<Step>)| match step {
        Some(step @ (Step::Call(client, thread) | Step::Fault(_, client, thread))) => {
            format!("{step:?} at {:?}\n", world.next_call(client, thread).map(|call| format!("{call:?}")))
        }
        Some(step) => format!("{step:?}\n"),
        None => {
            let procedures = Vec::from_iter(world.runs.iter().map(|run| run.procedure()));
            format!("{:?}\n{:?}\n{procedures:?}", *world.mq, *world.kafka)
        }
    };
    path.into_vec().into_iter().map(line).collect()
}

fn assert_holds(checker: &impl Checker<Check>) {
    let (promises, witnesses): (Vec<_>, Vec<_>) =
        checker.model().properties.iter().partition(|property| property.expectation == Expectation::Always);
    for Property { name, .. } in promises {
        if let Some(path) = checker.discovery(name) {
            panic!("{name:?} is broken by:\n{}", narrate(path));
        }
    }
    for Property { name, .. } in witnesses {
        assert!(checker.discovery(name).is_some(), "it never happens that {name}");
    }
}

/// Every promise holds in every state, each state can lead to the end, and each of `witnesses` is seen.
pub fn verify(mut scenario: Scenario, witnesses: &[Property<Check>]) {
    scenario.budget += std::env::var("MQFERRY_MODEL_FAULTS").map_or(0, |more| more.parse().unwrap());
    let checker = explore(&scenario, [&promises::all(), witnesses].concat(), HashSet::new());
    let name = std::thread::current().name().unwrap_or_default().to_owned();
    println!("{name}: {} states, {} steps", checker.unique_state_count(), checker.state_count());
    let progress = std::mem::take(&mut *checker.model().progress.lock().unwrap());
    assert_holds(&checker);
    let stuck = progress.stuck();
    if !stuck.is_empty() {
        let is_hopeful = |check: &Check, world: &World| !check.stuck.contains(&fingerprint(world));
        assert_holds(&explore(&scenario, vec![Property::always(CAN_FINISH, is_hopeful)], stuck));
        unreachable!("a state that is stuck was not reached again");
    }
}

/// With `flaw`, a scenario that is verified elsewhere breaks the promise of this name.
pub fn refute(scenario: Scenario, flaw: Flaw, promise: &'static str) {
    let properties = promises::all().into_iter().filter(|property| property.name == promise).collect();
    let checker = explore(&Scenario { flaw: Some(flaw), ..scenario }, properties, HashSet::new());
    let path = checker.discovery(promise).unwrap_or_else(|| panic!("{promise:?} holds in spite of {flaw:?}"));
    println!("With {flaw:?}, {promise:?} is broken by:\n{}", narrate(path));
}

/// Whether some state of `scenario` cannot lead to the end.
pub fn can_hang(scenario: Scenario) -> bool {
    let checker = explore(&scenario, promises::all(), HashSet::new());
    let progress = std::mem::take(&mut *checker.model().progress.lock().unwrap());
    assert_holds(&checker);
    !progress.stuck().is_empty()
}
