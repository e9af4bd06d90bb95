//! A source under every interleaving, and then with each of its fences removed.

use crate::model::mq::MAXMSGL;
use crate::model::promises::*;
use crate::model::scenario::Fault::*;
use crate::model::scenario::{Flaw, Role, Scenario};
use crate::model::witnesses::*;
use crate::model::{can_hang, refute, verify};

const ZOMBIE: Role = Role { is_assigned: false, ..Role::ONLY };

fn one_task() -> Scenario {
    let scenario = Scenario::source(&[Role::ONLY], 3, &[Crash, FailedCall, Cut, Timeout, Neighbour], 2);
    Scenario { starts_empty: true, ..scenario }
}

fn zombie() -> Scenario {
    Scenario::source(&[ZOMBIE, Role::ONLY], 2, &[Crash, FailedCall, Cut], 1)
}

fn zombie_and_deleted_marker() -> Scenario {
    Scenario::source(&[ZOMBIE, Role::ONLY], 1, &[DeletedMarker, Cut], 3)
}

fn two_tasks_and_a_restore() -> Scenario {
    Scenario::source(&[Role::of_two(0), Role::of_two(1)], 1, &[Restore], 1)
}

fn founders() -> Scenario {
    let roles = [Role::of_two(0), Role::of_two(1)];
    Scenario { starts_empty: true, ..Scenario::source(&roles, 1, &[FailedCall], 1) }
}

#[test]
fn one_task_survives_any_faults() {
    let witnesses = [MQ_COMMIT_IN_DOUBT, KAFKA_COMMIT_IN_DOUBT, FENCED_COMMIT, BACKLOG, HIDDEN_NOTE];
    verify(one_task(), &witnesses);
}

#[test]
fn a_batch_of_several_parts_is_sent_whole() {
    let scenario = Scenario::source(&[Role { batch: 2, ..Role::ONLY }], 3, &[Crash, FailedCall], 2);
    verify(Scenario { message_bytes: MAXMSGL + 100, ..scenario }, &[SPLIT_BATCH, BACKLOG]);
}

#[test]
fn a_zombie_does_no_harm() {
    verify(zombie(), &[FENCED_COMMIT, FENCE_AFTER_CUT, BACKLOG, ZOMBIE_ENDS]);
}

#[test]
fn two_runs_that_always_depose_each_other_do_no_harm() {
    verify(Scenario::source(&[Role::ONLY; 2], 2, &[FailedCall, Cut], 1), &[FENCED_COMMIT, FENCE_AFTER_CUT]);
}

#[test]
fn two_tasks_share_a_queue() {
    let scenario = Scenario::source(&[Role::of_two(0), Role::of_two(1)], 2, &[Crash, FailedCall], 1);
    verify(scenario, &[MQ_COMMIT_IN_DOUBT, KAFKA_COMMIT_IN_DOUBT, HIDDEN_NOTE, BACKLOG]);
}

#[test]
fn a_lowered_task_count_strands_nothing() {
    let roles = [Role { is_assigned: false, ..Role::of_two(1) }, Role::ONLY];
    verify(Scenario::source(&roles, 1, &[Crash, FailedCall, Cut], 1), &[LEFTOVER_SENT, FENCED_COMMIT]);
}

#[test]
fn racing_founders_agree() {
    verify(founders(), &[SECOND_RUN_FOUNDS, MQ_COMMIT_IN_DOUBT]);
}

#[test]
fn racing_founders_on_two_queue_managers_agree() {
    let roles = [Role::of_two(0), Role { address: 1, ..Role::of_two(1) }];
    let scenario = Scenario::source(&roles, 1, &[Failover], 0);
    verify(Scenario { managers: 2, starts_empty: true, ..scenario }, &[SECOND_RUN_FOUNDS, TWO_DIRECTORIES]);
}

#[test]
fn a_wrong_failover_does_not_split_the_state() {
    let scenario = Scenario::source(&[Role::ONLY], 2, &[Failover, FailedCall], 2);
    verify(Scenario { managers: 2, starts_empty: true, ..scenario }, &[TWO_DIRECTORIES, BACKLOG]);
}

#[test]
fn a_deleted_marker_causes_no_resend() {
    let scenario = Scenario::source(&[Role::ONLY], 2, &[DeletedMarker, Crash, FailedCall], 3);
    verify(scenario, &[STOP_FOR_MARKER, MARKER_REWRITTEN]);
}

#[test]
fn a_zombie_does_not_replace_a_deleted_marker() {
    verify(zombie_and_deleted_marker(), &[STOP_FOR_MARKER, FENCE_AFTER_CUT]);
}

#[test]
fn a_restore_stops_one_task_before_it_repeats_anything() {
    let scenario = Scenario::source(&[Role::ONLY], 2, &[Restore, FailedCall, Neighbour], 2);
    verify(Scenario { starts_empty: true, ..scenario }, &[STOP_FOR_RESTORE, STOP_FOR_LOSS]);
}

#[test]
fn a_restore_stops_two_tasks_before_they_repeat_what_kafka_has() {
    verify(two_tasks_and_a_restore(), &[STOP_FOR_RESTORE, HIDDEN_NOTE]);
}

#[test]
fn without_kafkas_fence_a_message_is_repeated() {
    refute(zombie(), Flaw::KafkaDoesNotFence, NEVER_TWICE);
}

#[test]
fn without_the_tokens_fence_a_message_is_lost() {
    refute(zombie(), Flaw::TakeAnswersAsExpected, NEVER_LOST);
}

#[test]
fn without_waiting_for_open_transactions_a_message_is_repeated() {
    refute(one_task(), Flaw::EndDoesNotWait, NEVER_TWICE);
}

#[test]
fn without_the_exclusive_open_founders_collide() {
    refute(founders(), Flaw::ExclusiveOpenAlwaysSucceeds, NO_NEEDLESS_STOP);
}

#[test]
fn without_noticing_a_cut_a_zombie_writes_an_old_marker() {
    refute(zombie_and_deleted_marker(), Flaw::BrowseHidesACut, NEVER_TWICE);
}

#[test]
fn without_reading_past_open_transactions_a_restore_repeats_a_message() {
    refute(two_tasks_and_a_restore(), Flaw::OpenTransactionsHideMarkers, NEVER_TWICE);
}

#[test]
fn without_a_successor_the_checker_finds_a_hang() {
    assert!(can_hang(Scenario::source(&[ZOMBIE], 1, &[Crash], 1)));
}
