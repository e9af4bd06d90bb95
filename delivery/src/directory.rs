//! Finding a connector's state, making it the first time, and giving it up.

use std::collections::BTreeMap;

use crate::notes::{Claim, Home, Notes};
use crate::peers::{Glimpse, Ledger, Reach, Sharing, StateQueue};
use crate::stored::{Directory, Inherited, Marker, Stored, Token};
use crate::{Halt, Label, Stop, Wait};

/// Who is asking, and where its connection has led.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Visitor {
    /// The directory that it would make.
    pub blank: Directory,
    pub home: Home,
}

/// The connector's state, as it was at one look.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State {
    pub directory: Directory,
    /// Read before anything else here, with markers that may not be committed.
    pub notes: Notes,
    /// Those that were locked are missing.
    pub tokens: BTreeMap<u32, Token>,
    pub markers: BTreeMap<u32, Marker>,
    /// The sequence numbers of each token's parts.
    pub parts: BTreeMap<u32, Vec<u64>>,
}

/// Finds the state or makes it, and opens the queue for gets. Until then it only browses.
///
/// `inherit` is called if a queue without a directory holds anything. It gets those messages, in the unit of work
/// that puts the directory.
pub fn attach<Q: StateQueue>(
    queue: &mut Q,
    ledger: &mut impl Ledger<Error = Q::Error>,
    visitor: &Visitor,
    inherit: impl FnOnce(&mut Q) -> Result<Vec<Inherited>, Halt<Q::Error>>,
) -> Result<State, Halt<Q::Error>> {
    let notes = ledger.read(Reach::Uncommitted).map_err(Halt::Peer)?;
    let directory = match look(queue, visitor, notes.claim.as_ref())? {
        Some(directory) => directory,
        None => found(queue, visitor, inherit)?,
    };
    let state = inspect(queue, visitor, directory, notes)?;
    if state.notes.claim.is_none() {
        // Only now, so that a claim without its directory always means a loss.
        let claim = Claim { state: state.directory.state(), home: visitor.home.clone() };
        ledger.claim(&claim).map_err(Halt::Peer)?;
        let first = ledger.read(Reach::Uncommitted).map_err(Halt::Peer)?.claim.ok_or(Wait::Unclaimed)?;
        check_claim(&first, visitor, Some(&state.directory))?;
    }
    open(queue, Sharing::Shared)?;
    Ok(state)
}

/// Changes nothing, and leaves the queue closed. `None` means that the connector has no state yet.
pub fn find<Q: StateQueue>(
    queue: &mut Q,
    ledger: &mut impl Ledger<Error = Q::Error>,
    visitor: &Visitor,
) -> Result<Option<State>, Halt<Q::Error>> {
    let notes = ledger.read(Reach::Uncommitted).map_err(Halt::Peer)?;
    let directory = match notes.claim {
        Some(_) => look(queue, visitor, notes.claim.as_ref())?,
        None => peek(queue)?,
    };
    queue.close().map_err(Halt::Peer)?;
    directory.map(|directory| inspect(queue, visitor, directory, notes)).transpose()
}

/// Opens the queue exclusively and looks again, so that nothing is missing for being locked.
pub fn seize<Q: StateQueue>(queue: &mut Q, visitor: &Visitor, state: State) -> Result<State, Halt<Q::Error>> {
    open(queue, Sharing::Exclusive)?;
    let directory = peek(queue)?.filter(|now| now.id == state.directory.id).ok_or(Stop::Lost)?;
    inspect(queue, visitor, directory, state.notes)
}

/// Gets all of a state that was seized, and leaves the commit to the caller.
pub fn release<Q: StateQueue>(
    queue: &mut Q,
    ledger: &mut impl Ledger<Error = Q::Error>,
) -> Result<(), Halt<Q::Error>> {
    let labels =
        Vec::from_iter(queue.survey().map_err(Halt::Peer)?.into_iter().filter_map(|seen| seen.label));
    if labels.iter().any(|label| matches!(label, Label::Part(..))) {
        return Err(Stop::Undrained.into());
    }
    // First, because a directory without a claim is simply claimed again.
    ledger.erase().map_err(Halt::Peer)?;
    labels.into_iter().try_for_each(|label| queue.remove(label)).map_err(Halt::Peer)
}

/// Gets the directory, to change its list in the unit of work that creates what is added.
pub(crate) fn take<Q: StateQueue>(queue: &mut Q, known: &Directory) -> Result<Directory, Halt<Q::Error>> {
    let data = queue.take(Label::Directory).map_err(Halt::Peer)?;
    let directory = Directory::from_bytes(&data.ok_or_else(|| Wait::Locked("its directory".into()))?)?;
    if directory.id == known.id { Ok(directory) } else { Err(Stop::Lost.into()) }
}

pub fn peek<Q: StateQueue>(queue: &mut Q) -> Result<Option<Directory>, Halt<Q::Error>> {
    let data = queue.peek(Label::Directory).map_err(Halt::Peer)?;
    Ok(data.as_ref().map(Directory::from_bytes).transpose()?)
}

pub fn open<Q: StateQueue>(queue: &mut Q, sharing: Sharing) -> Result<(), Halt<Q::Error>> {
    if queue.open(sharing).map_err(Halt::Peer)? { Ok(()) } else { Err(Wait::InUse.into()) }
}

/// With `None`, there is neither a directory nor a claim, and the queue is open exclusively.
fn look<Q: StateQueue>(
    queue: &mut Q,
    visitor: &Visitor,
    claim: Option<&Claim>,
) -> Result<Option<Directory>, Halt<Q::Error>> {
    let mut directory = peek(queue)?;
    if directory.is_none() && claim.is_none_or(|claim| claim.home == visitor.home) {
        let is_alone = queue.open(Sharing::Exclusive).map_err(Halt::Peer)?;
        directory = peek(queue)?;
        match (&directory, is_alone) {
            (None, false) => return Err(Wait::InUse.into()),
            (Some(_), true) => queue.close().map_err(Halt::Peer)?,
            _ => {}
        }
    }
    claim.map(|claim| check_claim(claim, visitor, directory.as_ref())).transpose()?;
    Ok(directory)
}

/// The directory decides, because several queue managers can share a queue.
fn check_claim<E>(claim: &Claim, visitor: &Visitor, directory: Option<&Directory>) -> Result<(), Halt<E>> {
    let Home { queue, manager, manager_id } = claim.home.clone();
    if directory.is_some_and(|directory| directory.state() == claim.state) {
        Ok(())
    } else if queue != visitor.home.queue {
        Err(Stop::OtherQueue(format!("{queue} on {manager}")).into())
    } else if claim.home != visitor.home {
        Err(Wait::Elsewhere { manager, manager_id }.into())
    } else {
        Err(Stop::Lost.into())
    }
}

fn found<Q: StateQueue>(
    queue: &mut Q,
    visitor: &Visitor,
    inherit: impl FnOnce(&mut Q) -> Result<Vec<Inherited>, Halt<Q::Error>>,
) -> Result<Directory, Halt<Q::Error>> {
    let present = queue.survey().map_err(Halt::Peer)?;
    if present.iter().any(|seen| seen.label.is_some()) {
        return Err(Stop::Foreign(": it is mqferry's, but has no directory".into()).into());
    }
    let inherited = if present.is_empty() { Vec::new() } else { inherit(queue)? };
    let directory = Directory { inherited, ..visitor.blank.clone() };
    queue.put(Label::Directory, directory.to_bytes()).map_err(Halt::Peer)?;
    queue.commit().map_err(Halt::Peer)?;
    queue.close().map_err(Halt::Peer)?;
    Ok(directory)
}

fn inspect<Q: StateQueue>(
    queue: &mut Q,
    visitor: &Visitor,
    directory: Directory,
    notes: Notes,
) -> Result<State, Halt<Q::Error>> {
    if (&directory.connector, directory.is_sink) != (&visitor.blank.connector, visitor.blank.is_sink) {
        let kind = if directory.is_sink { "sink" } else { "source" };
        return Err(Stop::OtherConnector { kind, name: directory.connector }.into());
    }
    if directory.offsets_topic != visitor.blank.offsets_topic {
        return Err(Stop::OtherTopic(directory.offsets_topic).into());
    }
    let (tokens, markers, parts) = Default::default();
    let mut state = State { directory, notes, tokens, markers, parts };
    for Glimpse { label, data } in queue.survey().map_err(Halt::Peer)? {
        let is_own = |label: &Label| label.slot().is_none_or(|slot| slot.state == state.directory.state());
        match Some(label.ok_or(Stop::Stray)?).filter(is_own).ok_or(Stop::Foreign(String::new()))? {
            Label::Directory => {}
            Label::Token(slot) => _ = state.tokens.insert(slot.number, Token::from_bytes(&data)?),
            Label::Marker(slot) => _ = state.markers.insert(slot.number, Marker::from_bytes(&data)?),
            Label::Part(slot, sequence) => state.parts.entry(slot.number).or_default().push(sequence),
        }
    }
    Ok(state)
}
