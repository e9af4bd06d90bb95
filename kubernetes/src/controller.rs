//! The leader's loop, which decides what each connector's job is to do.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use kube::ResourceExt;
use mqferry_control::{ActiveTopics, Control};
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tracing::{Instrument, info, warn};

use crate::api::{self, Kubernetes, Listing};
use crate::decide::{Decision, Sight, decide};
use crate::job::{Described, Job, Order};
use crate::resource::{GROUPS, Group};
use crate::{Settings, apply};

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// After which it looks again even if it has heard of no change.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const OUTAGE_PAUSE: Duration = Duration::from_secs(4);

pub struct Controller {
    kubernetes: Kubernetes,
    /// By connector and group. A job is locked while it runs.
    jobs: BTreeMap<(String, &'static str), Arc<Mutex<Job>>>,
    running: JoinSet<()>,
    /// What the last look logged, which is not said again.
    remarks: BTreeSet<String>,
}

#[derive(Default)]
struct Look {
    listings: Vec<Listing>,
    remarks: BTreeSet<String>,
    /// Whether something could not be seen to, so that the next look must not wait for a change.
    is_unfinished: bool,
}

impl Controller {
    pub async fn new(settings: Settings) -> Result<Self, String> {
        let kubernetes = Kubernetes::new(settings).await?;
        Ok(Self { kubernetes, jobs: BTreeMap::new(), running: JoinSet::new(), remarks: BTreeSet::new() })
    }

    /// Never returns. It acts only while this worker leads.
    pub async fn run(mut self, control: Control, topics: ActiveTopics) {
        let (mut applied, mut was_leading) = (control.cluster().applied(), false);
        loop {
            let is_leading = control.cluster().vitals().lead.is_some()
                && !control.is_shutting_down()
                && control.cluster().catch_up().await.is_ok();
            if is_leading && !was_leading {
                let Kubernetes { namespace, cluster, .. } = &self.kubernetes;
                info!("Running the KafkaConnector resources of cluster {cluster} in namespace {namespace}");
                // Another leader may have written since.
                self.jobs.retain(|_, job| job.try_lock().is_err());
            }
            was_leading = is_leading;
            if !is_leading {
                self.running.abort_all();
                tokio::time::sleep(SHORTEST_PAUSE).await;
                continue;
            }
            applied.mark_unchanged();
            let look = self.look(&control, &topics).await;
            look.remarks.difference(&self.remarks).for_each(|remark| warn!("{remark}"));
            self.remarks = look.remarks;
            tokio::time::sleep(SHORTEST_PAUSE).await;
            tokio::select! {
                () = api::outdated(&look.listings) => {}
                _ = applied.changed() => {}
                () = tokio::time::sleep(if look.is_unfinished { OUTAGE_PAUSE } else { LONGEST_PAUSE }) => {}
            }
        }
    }

    async fn look(&mut self, control: &Control, topics: &ActiveTopics) -> Look {
        while self.running.try_join_next().is_some() {}
        // Both before the resources are listed, so that no job acts on a list that is older than they are.
        let busy = self.jobs.iter().filter(|(_, job)| job.try_lock().is_err());
        let busy = BTreeSet::from_iter(busy.map(|((name, _), _)| name.clone()));
        let marks =
            control.names().into_iter().filter_map(|name| Some((apply::mark_of(control, &name)?, name)));
        let owners = BTreeMap::from_iter(marks.map(|(mark, name)| (name, mark)));

        let mut look = Look { is_unfinished: !busy.is_empty(), ..Look::default() };
        let (groups, listings) = self.survey(&mut look).await;
        let sights = groups.iter().zip(&listings).map(|(group, listing)| Sight {
            mark: self.mark(*group),
            names: listing.resources.iter().map(ResourceExt::name_any).collect(),
            is_claimed: listing.is_claimed,
        });
        let unseen = GROUPS.iter().filter(|group| !groups.contains(group)).map(|group| self.mark(*group));
        let decisions = decide(&Vec::from_iter(sights), &Vec::from_iter(unseen), &owners);

        let mut idle = std::mem::take(&mut self.jobs);
        self.jobs.extend(idle.extract_if(.., |(name, _), _| busy.contains(name)));
        for (name, index, decision) in decisions.into_iter().filter(|(name, ..)| !busy.contains(name)) {
            let (group, Listing { resources, writer, .. }) = (groups[index], &listings[index]);
            let described = resources.iter().find(|resource| resource.name_any() == name).map(|resource| {
                Box::new(Described {
                    resource: resource.clone(),
                    group,
                    mark: self.mark(group),
                    writer: writer.clone(),
                })
            });
            let order = match (decision, described) {
                (Decision::Follow, Some(described)) => Order::Follow(described),
                (Decision::Refuse, Some(described)) => Order::Refuse(
                    described,
                    format!("A KafkaConnector of another API group has the name {name}"),
                ),
                (Decision::Delete, _) => Order::Delete,
                _ => Order::Stop,
            };
            let key = (name.clone(), group.name);
            let new = || Arc::new(Mutex::new(Job::new(&name, control.clone(), topics.clone())));
            let job = idle.remove(&key).unwrap_or_else(new);
            let mut turn = job.clone().lock_owned().await;
            self.jobs.insert(key, job);
            let span = tracing::error_span!("resource", connector = %name);
            self.running.spawn(async move { turn.run(order).await }.instrument(span));
        }
        Look { listings, ..look }
    }

    async fn survey(&self, look: &mut Look) -> (Vec<Group>, Vec<Listing>) {
        let cluster = &self.kubernetes.cluster;
        let (mut found, mut failures) = (Vec::new(), Vec::new());
        match self.kubernetes.survey().await {
            Ok(groups) if groups.is_empty() => {
                failures.push("Kubernetes has no such kind of resource".into())
            }
            Ok(groups) => groups.into_iter().for_each(|(group, listing)| match listing {
                Ok(listing) => found.push((group, listing)),
                Err(cause) => failures.push(cause),
            }),
            Err(cause) => failures.push(cause),
        }
        look.is_unfinished |= !failures.is_empty();
        look.remarks.extend(failures.iter().map(|cause| {
            format!(
                "KafkaConnector resources cannot be listed, so their connectors stay as they are: {cause}"
            )
        }));
        look.remarks.extend(found.iter().filter(|(_, listing)| listing.is_claimed).map(|(group, _)| {
            format!(
                "KafkaConnect {cluster} of {} exists, so its KafkaConnector resources are left to it",
                group.name
            )
        }));
        found.into_iter().unzip()
    }

    fn mark(&self, group: Group) -> String {
        format!("{}/{}/{}", group.name, self.kubernetes.namespace, self.kubernetes.cluster)
    }
}
