//! A sink under every interleaving, and then with each of its fences removed.

use crate::model::promises::*;
use crate::model::scenario::Fault::*;
use crate::model::scenario::{Flaw, Role, Scenario};
use crate::model::witnesses::*;
use crate::model::{refute, verify};

/// Its batches end elsewhere than its successor's.
const ZOMBIE: Role = Role { is_assigned: false, batch: 2, ..Role::ONLY };
const BOTH_PARTITIONS: Role = Role { partitions: &[0, 1], ..Role::ONLY };

fn zombie() -> Scenario {
    let scenario = Scenario::sink(&[ZOMBIE, Role::ONLY], 3, &[Crash, FailedCall, Cut], 2);
    Scenario { commits_group_offsets: true, ..scenario }
}

fn failovers() -> Scenario {
    let scenario = Scenario::sink(&[Role::ONLY], 2, &[Failover, Crash, FailedCall], 3);
    Scenario { managers: 2, starts_empty: true, ..scenario }
}

fn recreated_topic() -> Scenario {
    Scenario::sink(&[ZOMBIE, Role::ONLY], 2, &[RecreatedTopic, FailedCall], 2)
}

#[test]
fn one_task_survives_any_faults() {
    let scenario = Scenario::sink(&[BOTH_PARTITIONS], 2, &[Crash, FailedCall, Cut], 3);
    verify(
        Scenario { starts_empty: true, commits_group_offsets: true, ..scenario },
        &[MQ_COMMIT_IN_DOUBT, OVERTAKEN],
    );
}

#[test]
fn a_zombie_does_no_harm() {
    verify(zombie(), &[MQ_COMMIT_IN_DOUBT, OVERTAKEN, ZOMBIE_ENDS]);
}

#[test]
fn two_tasks_may_both_think_that_they_have_both_partitions() {
    let roles = [BOTH_PARTITIONS, Role { partitions: &[1, 0], batch: 2, ..Role::ONLY }];
    verify(Scenario::sink(&roles, 2, &[Crash, FailedCall, Cut], 1), &[MQ_COMMIT_IN_DOUBT, OVERTAKEN]);
}

#[test]
fn racing_founders_agree() {
    let roles = [Role::ONLY, Role { partitions: &[1], ..Role::ONLY }];
    let scenario = Scenario::sink(&roles, 1, &[Crash, FailedCall, Cut], 1);
    verify(Scenario { starts_empty: true, ..scenario }, &[SECOND_RUN_FOUNDS, MQ_COMMIT_IN_DOUBT]);
}

#[test]
fn racing_founders_on_two_queue_managers_agree() {
    let roles = [Role::ONLY, Role { address: 1, ..Role::ONLY }];
    let scenario = Scenario::sink(&roles, 1, &[Failover, FailedCall, Neighbour], 1);
    let witnesses = [SECOND_RUN_FOUNDS, TWO_DIRECTORIES, HIDDEN_NOTE];
    verify(Scenario { managers: 2, starts_empty: true, ..scenario }, &witnesses);
}

#[test]
fn a_wrong_failover_does_not_split_the_state() {
    verify(failovers(), &[TWO_DIRECTORIES]);
}

#[test]
fn a_restore_stops_a_task_before_it_repeats_what_its_group_has_passed() {
    let scenario = Scenario::sink(&[BOTH_PARTITIONS], 2, &[Restore, Crash, FailedCall], 3);
    let scenario = Scenario { starts_empty: true, commits_group_offsets: true, ..scenario };
    verify(scenario, &[STOP_FOR_RESTORE, STOP_FOR_LOSS]);
}

#[test]
fn a_recreated_topic_is_read_from_its_start() {
    verify(recreated_topic(), &[BOTH_TOPICS, OVERTAKEN]);
}

#[test]
fn without_the_markers_fence_a_record_is_repeated() {
    refute(zombie(), Flaw::TakeAnswersAsExpected, NEVER_TWICE);
}

#[test]
fn without_the_topics_id_a_record_is_skipped() {
    refute(recreated_topic(), Flaw::TopicIdAlwaysMatches, NEVER_LOST);
}

#[test]
fn without_a_new_id_for_each_directory_the_state_splits() {
    refute(failovers(), Flaw::StateIdIsReused, NEVER_TWICE);
}
