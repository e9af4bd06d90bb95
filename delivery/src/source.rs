//! MQ to Kafka: a batch is staged on the state queue, and then sent in one transaction with its marker.

use bytes::{Bytes, BytesMut};

use crate::directory::{self, State};
use crate::peers::{Ledger, Reach, Staged, StateQueue, Transactions};
use crate::stored::{Directory, Part, Stored, Token};
use crate::{Halt, Label, Slot, Stop, Wait};

/// Well under the default MAXMSGL of queues and channels. It is halved while a part is refused.
const LONGEST_PART: usize = 1024 * 1024;
const SHORTEST_PART: usize = 1024;
/// A unit of work removes this many parts more than it adds, so it catches up and stays within MAXUMSGS.
const MORE_REMOVALS: u64 = 3;

/// Fails if Kafka has a batch that the state queue has never staged. Its messages are on the source queue again,
/// for any task to get, so each task checks every token. One that is locked has an owner who has checked.
pub fn check_not_restored(state: &State) -> Result<(), Stop> {
    let is_older = |task, reached| match state.tokens.get(&task) {
        Some(token) => token.staged < reached,
        None => task >= state.directory.tokens,
    };
    let mut markers = state.notes.reached.iter().filter(|(slot, _)| slot.state == state.directory.state());
    match markers.find(|(slot, reached)| is_older(slot.number, **reached)) {
        Some((slot, _)) => Err(Stop::Restored(format!("task {}", slot.number))),
        None => Ok(()),
    }
}

/// Sees to it that there is a token for each of `tasks`.
pub fn enrol<Q: StateQueue>(queue: &mut Q, known: &mut Directory, tasks: u32) -> Result<(), Halt<Q::Error>> {
    if known.tokens >= tasks {
        return Ok(());
    }
    let mut directory = directory::take(queue, known)?;
    for number in directory.tokens..tasks {
        queue.put(Label::Token(directory.slot(number)), Token::default().to_bytes()).map_err(Halt::Peer)?;
    }
    directory.tokens = directory.tokens.max(tasks);
    queue.put(Label::Directory, directory.to_bytes()).map_err(Halt::Peer)?;
    queue.commit().map_err(Halt::Peer)?;
    *known = directory;
    Ok(())
}

/// The tokens that `task` drains, because there are no longer that many tasks.
pub fn leftovers(directory: &Directory, task: u32, tasks: u32) -> impl Iterator<Item = Slot> {
    (task..directory.tokens).step_by(tasks.max(1) as usize).skip(1).map(|number| directory.slot(number))
}

/// Puts back the token of parts that have none, on a queue that was seized.
pub fn mend<Q: StateQueue>(queue: &mut Q, state: &State) -> Result<(), Halt<Q::Error>> {
    for (number, parts) in state.parts.iter().filter(|(number, _)| !state.tokens.contains_key(number)) {
        let (first, last) = (parts.iter().min().unwrap_or(&1), parts.iter().max().unwrap_or(&0));
        let token = Token { owner: Token::NOBODY, removed: first.saturating_sub(1), staged: *last };
        queue.put(Label::Token(state.directory.slot(*number)), token.to_bytes()).map_err(Halt::Peer)?;
    }
    queue.commit().map_err(Halt::Peer)
}

/// A person's word on staged batches that Kafka may or may not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InDoubt {
    Resend,
    Discard,
}

/// Who takes a token over, and with what leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Successor {
    pub owner: u64,
    /// Whether it may take the token from another owner. Two that always did would fence each other for ever.
    pub may_depose: bool,
    pub in_doubt: Option<InDoubt>,
    pub accepts_restore: bool,
}

/// A token that is this task's, for as long as every call succeeds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Custody {
    slot: Slot,
    /// As last committed.
    token: Token,
    part_bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TakenOver {
    pub custody: Custody,
    /// The last part that Kafka has.
    pub reached: u64,
    /// The batches above it, in order.
    pub backlog: Vec<Staged<Bytes>>,
}

/// Proof that the current unit of work has got the token.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Held(());

/// `producer` must be new.
pub fn take_over<Q: StateQueue>(
    queue: &mut Q,
    ledger: &mut impl Ledger<Error = Q::Error>,
    producer: &mut impl Transactions<Error = Q::Error>,
    slot: Slot,
    successor: Successor,
) -> Result<TakenOver, Halt<Q::Error>> {
    let token = take(queue, slot)?;
    if token.owner != successor.owner && !successor.may_depose {
        return Err(Wait::Deposed(slot.number).into());
    }
    producer.fence().map_err(Halt::Peer)?;
    let marker = ledger.read(Reach::Committed).map_err(Halt::Peer)?.reached.get(&slot).copied();
    // This fails if the connection has ended meanwhile, and with it the hold that makes the two comparable.
    queue.peek(Label::Directory).map_err(Halt::Peer)?;
    let mut reached = judge(slot.number, token, marker, successor)?;
    let backlog = match read_backlog(queue, slot, reached, token.staged) {
        Err(Halt::Stop(Stop::PartGone { .. })) if successor.in_doubt == Some(InDoubt::Discard) => {
            reached = token.staged;
            Vec::new()
        }
        backlog => backlog?,
    };
    // From here on there is a marker whenever anything is staged, so a missing one never means "not sent yet".
    if marker.is_none_or(|marker| marker < reached) {
        producer.mark(slot, reached).and_then(|()| producer.commit()).map_err(Halt::Peer)?;
    }
    let mut custody =
        Custody { slot, token: Token { owner: successor.owner, ..token }, part_bytes: LONGEST_PART };
    custody.commit(queue, Held(()), reached, None)?;
    Ok(TakenOver { custody, reached, backlog })
}

/// The last part that need not be sent.
fn judge(task: u32, token: Token, marker: Option<u64>, successor: Successor) -> Result<u64, Stop> {
    let Token { removed, staged, .. } = token;
    match (marker, successor.in_doubt) {
        (Some(reached), _) if (removed..=staged).contains(&reached) => Ok(reached),
        (Some(reached), _) if reached > staged && successor.accepts_restore => Ok(staged),
        (Some(reached), _) if reached > staged => Err(Stop::Restored(format!("task {task}"))),
        (None, _) if removed == staged => Ok(staged),
        (_, Some(InDoubt::Resend)) => Ok(removed),
        (_, Some(InDoubt::Discard)) => Ok(staged),
        (None, None) => Err(Stop::MarkerGone(task)),
        (Some(reached), None) => Err(Stop::MarkerBehind { task, removed, reached }),
    }
}

/// The batches above `reached`. Only whoever holds the token can lock its parts.
pub fn read_backlog<Q: StateQueue>(
    queue: &mut Q,
    slot: Slot,
    reached: u64,
    staged: u64,
) -> Result<Vec<Staged<Bytes>>, Halt<Q::Error>> {
    let (mut backlog, mut batch) = (Vec::new(), BytesMut::new());
    for sequence in (reached..staged).map(|before| before + 1) {
        let data = queue.peek(Label::Part(slot, sequence)).map_err(Halt::Peer)?;
        let part = Part::from_bytes(&data.ok_or(Stop::PartGone { task: slot.number, sequence })?)?;
        batch.extend_from_slice(&part.data);
        if part.is_last {
            backlog.push(Staged { last: sequence, batch: batch.split().freeze() });
        }
    }
    if batch.is_empty() { Ok(backlog) } else { Err(Stop::Damaged.into()) }
}

fn take<Q: StateQueue>(queue: &mut Q, slot: Slot) -> Result<Token, Halt<Q::Error>> {
    let data = queue.take(Label::Token(slot)).map_err(Halt::Peer)?;
    Ok(Token::from_bytes(&data.ok_or_else(|| Wait::Locked(format!("the token of task {}", slot.number)))?)?)
}

impl Custody {
    pub fn slot(&self) -> Slot {
        self.slot
    }

    pub fn token(&self) -> Token {
        self.token
    }

    /// Begins a unit of work. It comes before any get, so that no old owner can lock a message out of its turn.
    pub fn hold<Q: StateQueue>(&self, queue: &mut Q) -> Result<Held, Halt<Q::Error>> {
        if take(queue, self.slot)? == self.token {
            Ok(Held(()))
        } else {
            Err(Wait::Deposed(self.slot.number).into())
        }
    }

    /// Removes some of the parts up to `reached`, stages `batch`, and commits. Gives the last part's sequence number.
    pub fn commit<Q: StateQueue>(
        &mut self,
        queue: &mut Q,
        _: Held,
        reached: u64,
        batch: Option<Bytes>,
    ) -> Result<u64, Halt<Q::Error>> {
        let mut token = self.token;
        let mut rest = batch.unwrap_or_default();
        let most = rest.len().div_ceil(self.part_bytes) as u64 + MORE_REMOVALS;
        let last = reached.min(token.staged).min(token.removed.saturating_add(most));
        while token.removed < last {
            token.removed += 1;
            queue.remove(Label::Part(self.slot, token.removed)).map_err(Halt::Peer)?;
        }
        while !rest.is_empty() {
            let length = rest.len().min(self.part_bytes);
            let part = Part { is_last: length == rest.len(), data: rest.slice(..length) };
            let sequence = token.staged.checked_add(1).ok_or(Stop::Damaged)?;
            if queue.put_if_it_fits(Label::Part(self.slot, sequence), part.to_bytes()).map_err(Halt::Peer)? {
                (token.staged, rest) = (sequence, rest.slice(length..));
            } else if length > SHORTEST_PART {
                self.part_bytes = length / 2;
            } else {
                return Err(Stop::TooSmall(length).into());
            }
        }
        queue.put(Label::Token(self.slot), token.to_bytes()).map_err(Halt::Peer)?;
        queue.commit().map_err(Halt::Peer)?;
        self.token = token;
        Ok(token.staged)
    }

    /// Removes all the parts up to `reached`.
    pub fn tidy<Q: StateQueue>(&mut self, queue: &mut Q, reached: u64) -> Result<(), Halt<Q::Error>> {
        while self.token.removed < reached.min(self.token.staged) {
            let held = self.hold(queue)?;
            self.commit(queue, held, reached, None)?;
        }
        Ok(())
    }

    /// Removes the parts up to `reached`, and leaves the token to nobody.
    pub fn give_up<Q: StateQueue>(mut self, queue: &mut Q, reached: u64) -> Result<(), Halt<Q::Error>> {
        self.tidy(queue, reached.saturating_sub(MORE_REMOVALS))?;
        let held = self.hold(queue)?;
        self.token.owner = Token::NOBODY;
        self.commit(queue, held, reached, None).map(drop)
    }
}

/// Commits `batches` in one transaction. They must follow the last that this producer sent, without a gap.
pub fn send<T: Transactions>(
    producer: &mut T,
    slot: Slot,
    batches: &[Staged<T::Batch>],
) -> Result<(), T::Error> {
    let Some(Staged { last, .. }) = batches.last() else { return Ok(()) };
    producer.write(batches)?;
    // Last, so that no commit, however stray, can cover the marker without its records.
    producer.mark(slot, *last)?;
    producer.commit()
}
