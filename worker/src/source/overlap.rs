//! With a backlog, another thread converts and sends while the task goes on getting.

use std::ops::RangeInclusive;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use mqferry_mq::{Message, MqError};

use super::batch::Batch;
use super::carrier::Carrier;
use super::helper::Helper;
use super::intake::Intake;
use super::{Source, Trouble, Work};

/// A queue that has this many messages in a row is taken to have a backlog.
pub(super) const SIGN_OF_BACKLOG: usize = 8;
/// A smaller batch gains less than a thread costs. The gets of a larger one could leave no room for its bad
/// messages' puts in a unit of work, which by default holds 10,000.
const BATCH_SIZES: RangeInclusive<usize> = 100..=5000;
/// Waking the other thread for fewer messages disturbs the gets more than it saves.
const SHARE: usize = 120;
/// Across a network a share takes long to get, and its first message must not wait for that.
const SHARE_TIME: Duration = Duration::from_millis(5);
/// The last messages of a batch are the task's own. While it gets them, the other thread finishes.
const TAIL: usize = 10;

impl<C: Carrier> Source<'_, C> {
    /// A message that is not yet converted must wait neither for the next, nor for a service during a stop.
    pub(super) fn may_convert_late(&self) -> bool {
        !self.has_filled_unit_of_work
            && BATCH_SIZES.contains(&self.batch_size)
            && self.spec.next_message_wait.is_zero()
            && !self.spec.flow.stages.waits_for_each_record()
    }

    /// For a batch that has shown the sign of a backlog. By their look so far, all of the records must fit.
    pub(super) fn may_overlap(&self, batch: &Batch, intake: &Intake) -> bool {
        intake.rerun.is_none()
            && self.may_convert_late()
            && batch.held_bytes / SIGN_OF_BACKLOG <= intake.most_bytes / intake.most_messages
    }

    /// Completes a batch in which every message so far has been dealt with.
    pub(super) fn fill_overlapping(&mut self, work: &mut Work, intake: &mut Intake) -> Result<(), Trouble> {
        let first_index = work.batch.entries.len();
        let (converted, gets) = match take_share(work, intake) {
            Ok(true) => {
                let (sender, shares) = mpsc::channel();
                let help = |mut helper: Helper<C>| helper.send(shares.into_iter().flatten());
                let (converted, gets) =
                    self.with_helper(first_index, help, || hand_over(work, intake, first_index, sender));
                (Some(converted), gets)
            }
            ended => (None, ended.map(drop)),
        };
        // The batch goes with its connection.
        if let (Err(error), true) = (&gets, work.session.is_in_doubt()) {
            return Err(error.clone().into());
        }
        match converted {
            Some(converted) => self.take_over(work, converted)?,
            None => self.send_open(work)?,
        }
        Ok(gets?)
    }
}

/// Passes on what was got from index `handed` on, and gets the rest of the batch.
fn hand_over(
    work: &mut Work,
    intake: &mut Intake,
    mut handed: usize,
    sender: Sender<Vec<Message>>,
) -> Result<(), MqError> {
    loop {
        let share: Vec<Message> =
            work.batch.entries[handed..].iter().map(|entry| entry.message.clone()).collect();
        handed += share.len();
        // What the other thread does not take is left to the task.
        drop(sender.send(share));
        if handed >= intake.most_messages - TAIL {
            break;
        } else if !take_share(work, intake)? {
            return Ok(());
        }
    }
    drop(sender);
    intake.take_all(work)
}

/// Says whether the batch may take more.
fn take_share(work: &mut Work, intake: &mut Intake) -> Result<bool, MqError> {
    let end = (work.batch.entries.len() + SHARE).min(intake.most_messages - TAIL);
    let due = Instant::now() + SHARE_TIME;
    while let Some(index) = intake.take(work)? {
        if index + 1 >= end || Instant::now() >= due {
            return Ok(true);
        }
    }
    Ok(false)
}
