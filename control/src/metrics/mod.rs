//! The states of connectors, tasks and the cluster, as metrics. `docs/monitoring.md` lists them.

mod connect;

use mqferry_cluster::Presence;
use prometheus::core::Collector;
use prometheus::proto::MetricFamily;
use prometheus::{IntGaugeVec, Opts, Result};

use crate::{ConnectorKind, Control, PLUGIN_VERSION};

/// The gauges of one scrape.
#[derive(Default)]
struct Gauges(Vec<IntGaugeVec>);

impl Gauges {
    fn add(&mut self, name: &str, help: &str, labels: &[&str]) -> Result<IntGaugeVec> {
        let gauge = IntGaugeVec::new(Opts::new(name, help), labels)?;
        self.0.push(gauge.clone());
        Ok(gauge)
    }

    fn set(&mut self, name: &str, help: &str, value: impl TryInto<i64>) -> Result<()> {
        self.add(name, help, &[])?.with_label_values::<&str>(&[]).set(value.try_into().unwrap_or(i64::MAX));
        Ok(())
    }
}

fn type_label(kind: ConnectorKind) -> &'static str {
    match kind {
        ConnectorKind::Source => "source",
        ConnectorKind::Sink => "sink",
    }
}

impl Control {
    /// Made afresh for each scrape, so that a series goes away with its connector or its state.
    pub fn metrics(&self) -> Result<Vec<MetricFamily>> {
        let mut gauges = Gauges::default();
        let version = gauges.add("mqferry_build_info", "Always 1.", &["version"])?;
        version.with_label_values(&[PLUGIN_VERSION]).set(1);
        self.add_states(&mut gauges)?;
        self.add_cluster(&mut gauges)?;
        self.add_connect_series(&mut gauges)?;
        let families = gauges.0.iter().flat_map(Collector::collect);
        Ok(families.filter(|family| !family.get_metric().is_empty()).collect())
    }

    fn add_states(&self, gauges: &mut Gauges) -> Result<()> {
        let types = gauges.add("mqferry_connector_info", "Always 1.", &["connector", "type"])?;
        let connectors = gauges.add(
            "mqferry_connector_state",
            "1 for the connector's current state.",
            &["connector", "state"],
        )?;
        let tasks = gauges.add(
            "mqferry_task_state",
            "1 for the task's current state.",
            &["connector", "task", "state"],
        )?;
        for connector in self.summary() {
            types.with_label_values(&[&connector.name, type_label(connector.kind)]).set(1);
            connectors.with_label_values(&[&connector.name, connector.state.label()]).set(1);
            for (number, task) in connector.tasks.iter().enumerate() {
                tasks.with_label_values(&[&connector.name, &number.to_string(), task.state.label()]).set(1);
            }
        }
        Ok(())
    }

    fn add_cluster(&self, gauges: &mut Gauges) -> Result<()> {
        let (overview, vitals) = (self.cluster.overview(), self.cluster.vitals());
        let has_leader = "1 while this worker is in touch with a leader that has a majority.";
        gauges.set("mqferry_cluster_has_leader", has_leader, overview.leader.is_some())?;
        gauges.set("mqferry_cluster_is_leader", "1 on the leader.", vitals.lead.is_some())?;
        let voters = overview.members.iter().filter(|member| member.votes).count();
        gauges.set("mqferry_cluster_voters", "Members that have a vote.", voters)?;
        let members = gauges.add("mqferry_cluster_members", "Members in this state.", &["state"])?;
        for (presence, label) in
            [(Presence::Active, "active"), (Presence::Draining, "draining"), (Presence::Absent, "absent")]
        {
            let count = overview.members.iter().filter(|member| member.presence == presence).count();
            members.with_label_values(&[label]).set(count as i64);
        }
        gauges.set("mqferry_raft_term", "It rises with each election.", vitals.term)?;
        gauges.set("mqferry_raft_last_index", "The last entry in this worker's log.", vitals.last_index)?;
        gauges.set(
            "mqferry_raft_applied_index",
            "The last entry that it has applied.",
            vitals.applied_index,
        )?;
        if let Some(lead) = vitals.lead {
            let (in_touch, lag) = (lead.voters_in_touch, lead.replication_lag);
            gauges.set(
                "mqferry_cluster_voters_in_touch",
                "The leader, and voters that answer it.",
                in_touch,
            )?;
            gauges.set("mqferry_raft_replication_lag", "Entries that the slowest member lacks.", lag)?;
        }
        Ok(())
    }
}
