//! The state queue, over the MQI.

use std::collections::HashSet;
use std::time::Duration;

use bytes::Bytes;
use mqferry_delivery::Label;
use mqferry_delivery::peers::{Glimpse, Sharing, StateQueue};
use mqferry_mq::{
    Access, Connection, Destination, Message, MqError, Pick, Put, Queue, Reading, Remedy, Request,
};

use super::Failure;
use crate::link::Session;
use crate::task::{Pace, Peer, Setback};

/// Far longer than a live task holds a lock, and short enough for a task to stop.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);
/// A first start waits this out twice.
const PEEK_PATIENCE: Duration = Duration::from_millis(100);
/// More than any token or marker.
const GLIMPSE_BYTES: usize = 256;
const UNLIMITED_EXPIRY: i32 = -1;

pub(crate) struct Shelf {
    destination: Destination,
    browser: Queue,
    output: Queue,
    input: Option<Queue>,
    /// Whether it was shown to let messages live for ever, and none has said otherwise since.
    is_proven: bool,
}

impl Shelf {
    pub fn open(mq: &mut Connection, destination: &Destination) -> Result<Self, MqError> {
        let (browser, output) = (mq.open(destination, Access::Browse)?, mq.open(destination, Access::Put)?);
        Ok(Self { destination: destination.clone(), browser, output, input: None, is_proven: false })
    }

    /// Whatever aliases the two were opened by.
    pub fn is_same_as(&self, other: &Queue) -> bool {
        self.output.is_same_as(other)
    }

    pub fn on<'s, 'a>(&'s mut self, session: &'s mut Session<'a>) -> OpenShelf<'s, 'a> {
        OpenShelf { shelf: self, session, mode: Put::Synchronous }
    }
}

pub(crate) struct OpenShelf<'s, 'a> {
    shelf: &'s mut Shelf,
    pub session: &'s mut Session<'a>,
    /// For tokens and markers.
    pub mode: Put,
}

impl OpenShelf<'_, '_> {
    /// Gets the next message, whoever's it is.
    pub fn take_any(&mut self) -> Result<Option<Message>, Failure> {
        self.get(Request::default())
    }

    /// Browses from the first message to the last, or to the first for which `goes_on` is false.
    pub fn browse(
        &mut self,
        truncate_to: Option<usize>,
        mut goes_on: impl FnMut(Message) -> bool,
    ) -> Result<(), Failure> {
        let mut request = Request { reading: Reading::BrowseFirst, truncate_to, ..Request::default() };
        while self.session.call(|mq| mq.receive(&self.shelf.browser, request))?.is_some_and(&mut goes_on) {
            request.reading = Reading::BrowseNext;
        }
        Ok(())
    }

    pub fn put_message(&mut self, message: &Message, mode: Put) -> Result<(), Failure> {
        self.prove()?;
        Ok(self.session.call(|mq| mq.put(&self.shelf.output, message, mode))?)
    }

    fn get(&mut self, request: Request) -> Result<Option<Message>, Failure> {
        let input =
            self.shelf.input.as_ref().ok_or_else(|| Setback::Fail("The state queue is not open".into()))?;
        Ok(self.session.call(|mq| mq.receive(input, request))?)
    }

    /// No inquiry shows every way to cap an expiry, so a message is put and got again.
    fn prove(&mut self) -> Result<(), Failure> {
        if self.shelf.is_proven {
            return Ok(());
        }
        let id = std::array::from_fn(|_| fastrand::u8(1..));
        let probe = Message::keepsake(id, Bytes::new());
        self.session.call(|mq| mq.put(&self.shelf.output, &probe, Put::Synchronous))?;
        let fault = match self.get(Request { pick: Pick::CorrelationId(id), ..Request::default() })? {
            Some(probe) if probe.descriptor.expiry_tenths() == UNLIMITED_EXPIRY => {
                self.shelf.is_proven = true;
                return Ok(());
            }
            Some(_) => "gives its messages an expiry, which would lose them. Set CAPEXPRY(NOLIMIT)",
            None => "does not give back what is put on it. It must be a local queue",
        };
        let cause = format!("state queue {} {fault}", self.shelf.destination);
        Err(Setback::wait(Peer::Mq, Pace::Outage, cause).into())
    }
}

fn pick(label: Label) -> Pick {
    Pick::CorrelationId(label.to_bytes())
}

impl StateQueue for OpenShelf<'_, '_> {
    type Error = Failure;

    fn survey(&mut self) -> Result<Vec<Glimpse>, Failure> {
        let (mut glimpses, mut labels) = (Vec::new(), HashSet::new());
        self.browse(Some(GLIMPSE_BYTES), |Message { descriptor, data }| {
            let label = Label::parse(descriptor.correlation_id());
            glimpses.push(Glimpse { label, data });
            // One that comes again was rewritten meanwhile, so all older ones are past. Busy tasks add more for ever.
            label.is_some_and(|label| labels.insert(label))
        })?;
        Ok(glimpses)
    }

    fn peek(&mut self, label: Label) -> Result<Option<Bytes>, Failure> {
        let request = Request {
            reading: Reading::BrowseFirst,
            pick: pick(label),
            wait: PEEK_PATIENCE,
            truncate_to: None,
        };
        Ok(self.session.call(|mq| mq.receive(&self.shelf.browser, request))?.map(|message| message.data))
    }

    fn open(&mut self, sharing: Sharing) -> Result<bool, Failure> {
        self.close()?;
        let access = if sharing == Sharing::Shared { Access::GetShared } else { Access::GetAlone };
        self.shelf.input = self.session.open_unless_in_use(&self.shelf.destination, access)?;
        Ok(self.shelf.input.is_some())
    }

    fn close(&mut self) -> Result<(), Failure> {
        Ok(self.shelf.input.take().map_or(Ok(()), |input| self.session.call(|mq| mq.close(input)))?)
    }

    fn take(&mut self, label: Label) -> Result<Option<Bytes>, Failure> {
        let message = self.get(Request { pick: pick(label), wait: LOCK_PATIENCE, ..Request::default() })?;
        self.shelf.is_proven &=
            message.iter().all(|message| message.descriptor.expiry_tenths() == UNLIMITED_EXPIRY);
        Ok(message.map(|message| message.data))
    }

    fn remove(&mut self, label: Label) -> Result<(), Failure> {
        self.get(Request { pick: pick(label), truncate_to: Some(0), ..Request::default() }).map(drop)
    }

    fn put(&mut self, label: Label, data: Bytes) -> Result<(), Failure> {
        self.put_message(&Message::keepsake(label.to_bytes(), data), self.mode)
    }

    fn put_if_it_fits(&mut self, label: Label, data: Bytes) -> Result<bool, Failure> {
        match self.put_message(&Message::keepsake(label.to_bytes(), data), Put::Synchronous) {
            Err(Failure::Mq(error)) if error.remedy() == Remedy::RejectMessage => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    fn commit(&mut self) -> Result<(), Failure> {
        Ok(self.session.call(Connection::commit)?)
    }

    fn back_out(&mut self) -> Result<(), Failure> {
        Ok(self.session.call(Connection::back_out)?)
    }
}
