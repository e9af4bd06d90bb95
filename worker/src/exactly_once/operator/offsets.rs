//! The offsets routes, for a connector with a state queue.

use std::collections::BTreeMap;

use mqferry_delivery::directory::{self, State};
use mqferry_delivery::peers::{Sharing, StateQueue};
use mqferry_delivery::stored::{self, Marker, Stored};
use mqferry_delivery::{Halt, Label, Stop, Wait, notes, sink};

use super::Operator;
use crate::exactly_once::{Failure, Visit, halt, inherit};
use crate::kafka::{Inquirer, OffsetError, OffsetRequest, Partition, SinkOffsets, offsets};
use crate::spec::SinkSpec;

impl Operator<'_> {
    /// The JSON of each marker, by the JSON of its source partition.
    pub fn source_offsets(&mut self) -> Result<BTreeMap<String, String>, String> {
        let markers = self.insist(|this| this.committed_markers())?.into_iter();
        let offsets = markers.map(|(slot, reached)| notes::marker_as_offset(slot, reached));
        Ok(offsets.map(|(partition, offset)| (partition.to_string(), offset.to_string())).collect())
    }

    /// The group is changed first, which checks the request. Should the markers not follow, the task stops.
    pub fn sink_offsets(
        &mut self,
        spec: &SinkSpec,
        request: &OffsetRequest,
    ) -> Result<SinkOffsets, OffsetError> {
        let of_group = offsets::serve(&spec.consumer, request)?;
        let outcome = self.insist(|this| match request {
            OffsetRequest::Read => this.positions(spec, &of_group),
            OffsetRequest::Alter(changes) => this.set_markers(spec, changes).map(|()| Vec::new()),
            OffsetRequest::Reset => this.remove_markers(spec).map(|()| Vec::new()),
        });
        outcome.map_err(OffsetError::Failed)
    }

    fn positions(&mut self, spec: &SinkSpec, of_group: &SinkOffsets) -> Result<SinkOffsets, Halt<Failure>> {
        let mut visit = self.visit()?;
        let state = self.find(&mut visit)?;
        let mut positions = BTreeMap::from_iter(of_group.iter().cloned());
        let inherited = match &state {
            Some(state) => state.directory.inherited.clone(),
            None => inherit::of_sink(&inherit::texts(&mut visit.shelf.on(&mut visit.session))?, spec)?,
        };
        for stored::Inherited { partition, next } in inherited {
            let position = positions.entry((partition.topic, partition.number)).or_default();
            *position = next.max(*position);
        }
        let markers = state.map(|state| markers(&mut visit, &state)).transpose()?;
        for (stored::Partition { topic, number }, marker) in markers.unwrap_or_default() {
            match marker.next {
                Some(next) => positions.insert((topic, number), next),
                None => positions.remove(&(topic, number)),
            };
        }
        Ok(positions.into_iter().collect())
    }

    fn set_markers(
        &mut self,
        spec: &SinkSpec,
        changes: &BTreeMap<Partition, Option<i64>>,
    ) -> Result<(), Halt<Failure>> {
        let (Visit { mut session, mut shelf, .. }, State { mut directory, .. }) =
            self.settings.attach(&self.link, &mut self.ledger, self.role)?;
        let inquirer = Inquirer::new(&spec.consumer, &self.link.context.id.to_string()).map_err(halt)?;
        for ((topic, number), next) in changes {
            let (partition, id) = (
                stored::Partition { topic: topic.clone(), number: *number },
                inquirer.id_of(topic).map_err(halt)?,
            );
            sink::set(&mut shelf.on(&mut session), &mut directory, &partition, (*next, id))?;
        }
        Ok(())
    }

    /// IBM's state goes too, or the next start would inherit it.
    fn remove_markers(&mut self, spec: &SinkSpec) -> Result<(), Halt<Failure>> {
        let mut visit = self.visit()?;
        let is_ours = self.seize(&mut visit)?.is_some();
        let mut queue = visit.shelf.on(&mut visit.session);
        if is_ours {
            directory::release(&mut queue, &mut self.ledger)?;
        } else {
            directory::open(&mut queue, Sharing::Exclusive)?;
            let texts = inherit::texts(&mut queue)?;
            if let Err(stop @ Stop::Foreign(_)) = inherit::of_sink(&texts, spec) {
                return Err(stop.into());
            }
            texts.iter().try_for_each(|_| queue.take_any().map(drop))?;
        }
        Ok(queue.commit()?)
    }
}

/// Waits for those that were locked.
fn markers(visit: &mut Visit, state: &State) -> Result<Vec<(stored::Partition, Marker)>, Halt<Failure>> {
    let mut markers = Vec::new();
    for (number, partition) in (0..).zip(&state.directory.partitions) {
        let marker = match state.markers.get(&number) {
            Some(marker) => marker.clone(),
            None => {
                let data =
                    visit.shelf.on(&mut visit.session).peek(Label::Marker(state.directory.slot(number)))?;
                Marker::from_bytes(&data.ok_or_else(|| Wait::Locked(format!("the marker of {partition}")))?)?
            }
        };
        markers.push((partition.clone(), marker));
    }
    Ok(markers)
}
