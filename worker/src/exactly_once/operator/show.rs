//! Describes a connector's state, and changes nothing.

use mqferry_delivery::directory::State;
use mqferry_delivery::peers::StateQueue;
use mqferry_delivery::stored::{Stored, Token};
use mqferry_delivery::{Halt, Label, Stop, source};

use super::drain::Unread;
use super::{Operator, find_with};
use crate::exactly_once::{Failure, Visit, inherit};
use crate::source::decode;

impl Operator<'_> {
    /// One line for the state, and one for each task or partition. It needs MQ, but can do without Kafka.
    pub fn show(&mut self) -> Result<Vec<String>, String> {
        let lines = self.insist(|this| {
            let mut visit = this.visit()?;
            let markers = this.committed_markers();
            let state =
                if markers.is_ok() { this.find(&mut visit) } else { find_with(&mut visit, &mut Unread) }?;
            let place =
                format!("State queue {} on {}", this.settings.state_queue, visit.visitor.home.manager);
            let mut lines = match state {
                Some(mut state) => {
                    state.notes.reached = markers.clone().unwrap_or_default();
                    describe(&mut visit, &place, &state, markers.is_ok())?
                }
                None if inherit::is_present(&mut visit.shelf.on(&mut visit.session), this.role)? => {
                    vec![format!("{place} holds the state of IBM's connector")]
                }
                None => vec![format!("{place} is empty")],
            };
            lines
                .extend(markers.err().map(|halt| format!("What Kafka has is unknown: {}", this.cause(halt))));
            Ok(lines)
        })?;
        Ok(lines.iter().map(|line| self.link.context.monitor.hide(line)).collect())
    }

    fn cause(&self, halt: Halt<Failure>) -> String {
        self.settings.explain(halt).into_cause()
    }
}

fn describe(
    visit: &mut Visit,
    place: &str,
    state: &State,
    has_read_kafka: bool,
) -> Result<Vec<String>, Halt<Failure>> {
    let directory = &state.directory;
    let kind = if directory.is_sink { "sink" } else { "source" };
    let mut lines = vec![format!(
        "{place} holds state {} of {kind} {}, with offsets topic {}",
        directory.state(),
        directory.connector,
        directory.offsets_topic
    )];
    for task in 0..directory.tokens {
        lines.push(format!("task {task}: {}", describe_token(visit, state, task, has_read_kafka)?));
    }
    for (number, partition) in (0..).zip(&directory.partitions) {
        lines.push(match state.markers.get(&number).map(|marker| marker.next) {
            Some(Some(next)) => format!("{partition}: next offset {next}"),
            Some(None) => format!("{partition}: no offset, so auto.offset.reset applies"),
            None => format!("{partition}: locked by a task that is delivering"),
        });
    }
    let inherited = directory.inherited.iter();
    lines.extend(
        inherited.map(|it| format!("{}: next offset {}, from IBM's connector", it.partition, it.next)),
    );
    Ok(lines)
}

fn describe_token(
    visit: &mut Visit,
    state: &State,
    task: u32,
    has_read_kafka: bool,
) -> Result<String, Halt<Failure>> {
    let (slot, mut queue) = (state.directory.slot(task), visit.shelf.on(&mut visit.session));
    let Some(data) = queue.peek(Label::Token(slot))? else {
        return Ok("locked by a task that is staging".into());
    };
    let Token { removed, staged, .. } = Token::from_bytes(&data)?;
    let marker = state.notes.reached.get(&slot).copied();
    let reached = marker.unwrap_or(removed).max(removed);
    if reached > staged {
        return Ok(format!(
            "Kafka has part {reached}, but only {staged} were staged here, so MQ was restored"
        ));
    }
    let records: usize = match source::read_backlog(&mut queue, slot, reached, staged) {
        Ok(backlog) => decode(backlog)?.iter().map(|staged| staged.batch.records.len()).sum(),
        Err(Halt::Stop(Stop::PartGone { sequence, .. })) => {
            return Ok(format!(
                "part {sequence} is not on the queue. Unless a running task has just sent it, it is lost"
            ));
        }
        Err(halt) => return Err(halt),
    };
    Ok(match (records, marker) {
        (0, _) => "nothing staged".into(),
        (_, Some(_)) => format!("{records} records staged, and not in Kafka"),
        _ if !has_read_kafka => format!("{records} records staged"),
        (_, None) => format!("{records} records staged, and no marker to say whether Kafka has them"),
    })
}
