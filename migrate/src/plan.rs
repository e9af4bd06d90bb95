//! Finds what a move would do with each connector. It changes nothing.

use std::collections::BTreeSet;

use mqferry_client::{ClusterStatus, Config, InitialState, masked_keys};
use serde::Serialize;
use serde_json::Value;

use crate::connector::{Class, Found, is_exactly_once, value};
use crate::inherited::{CONVERTERS, is_client_pin, is_inherited};
use crate::{MARK, Migration, Way, is_unknown_route, on_connect, on_ferry};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Ready,
    /// It has risks that the user has not accepted.
    Unconfirmed,
    Blocked,
    /// It is where it should be.
    Done,
    NotMq,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    pub name: String,
    pub class: String,
    pub verdict: Verdict,
    /// Which it will have where it arrives.
    pub state: Option<InitialState>,
    pub exactly_once: bool,
    pub blockers: Vec<String>,
    pub risks: Vec<String>,
    pub notes: Vec<String>,
    /// It holds passwords.
    #[serde(skip)]
    pub(crate) job: Option<Job>,
}

#[derive(Debug)]
pub(crate) struct Job {
    pub name: String,
    pub class: Class,
    pub state: InitialState,
    pub ferry_config: Config,
    /// For creating it on Kafka Connect, if that does not have it.
    pub connect_config: Config,
    /// Where Kafka Connect cannot stop it.
    pub may_delete: bool,
    pub compares_offsets: bool,
    /// It runs where it is to go already, so a failure there is no reason to start it elsewhere.
    pub has_arrived: bool,
}

impl Migration<'_> {
    /// `only` empty means every connector.
    pub fn plan(&self, only: &[String]) -> Result<Vec<Entry>, String> {
        let mut names: BTreeSet<String> = only.iter().cloned().collect();
        if only.is_empty() {
            if self.options.way == Way::ToMqferry {
                names.extend(self.connect.get::<Vec<String>>("/connectors").map_err(on_connect)?);
            }
            if let Some(ferry) = self.ferry {
                for name in ferry.get::<Vec<String>>("/connectors").map_err(on_ferry)? {
                    let is_moving =
                        || Ok(ferry.config(&name)?.is_some_and(|config| config.contains_key(MARK)));
                    if self.options.way == Way::Back || is_moving().map_err(on_ferry)? {
                        names.insert(name);
                    }
                }
            }
        }
        names.iter().map(|name| self.examine(name)).collect()
    }

    pub(crate) fn examine(&self, name: &str) -> Result<Entry, String> {
        let theirs = Found::on(self.connect, name).map_err(on_connect)?;
        let ours = self.ferry.map(|ferry| Found::on(ferry, name)).transpose().map_err(on_ferry)?.flatten();
        let (theirs, ours) = (theirs.as_ref(), ours.as_ref());
        let (leaving, arriving) = if self.options.way == Way::Back { (ours, theirs) } else { (theirs, ours) };
        let known = leaving.or(arriving).ok_or_else(|| format!("there is no connector {name:?}"))?;
        let mut entry = Entry {
            name: name.into(),
            class: value(&known.config, "connector.class").unwrap_or_default().into(),
            verdict: Verdict::Blocked,
            state: None,
            exactly_once: is_exactly_once(&known.config),
            blockers: Vec::new(),
            risks: Vec::new(),
            notes: Vec::new(),
            job: None,
        };
        let Some(class) = Class::named(&entry.class) else {
            return Ok(Entry { verdict: Verdict::NotMq, ..entry });
        };

        let is_live = |side: Option<&Found>| side.is_some_and(|side| !side.is_stopped());
        let state = match ours.filter(|ours| ours.mark.is_some()) {
            Some(marked) => {
                entry.notes.push("An earlier move of it was interrupted, and goes on from there.".into());
                // Someone may have paused or started it since.
                let shows = |state| [ours, theirs].iter().flatten().any(|side| side.state() == Some(state));
                let state = marked.marked_state().map(|state| match state {
                    _ if shows(InitialState::Paused) => InitialState::Paused,
                    InitialState::Stopped if shows(InitialState::Running) => InitialState::Running,
                    state => state,
                });
                state.ok_or(format!("Its {MARK} on mqferry was not written by this release."))
            }
            None if is_live(leaving)
                && (is_live(arriving) || self.options.way == Way::ToMqferry && ours.is_some()) =>
            {
                Err("Both sides have a connector of this name. Delete the one that is not wanted.".into())
            }
            None if leaving.is_none() || (self.options.way == Way::ToMqferry && ours.is_some()) => {
                return Ok(Entry { verdict: Verdict::Done, state: arriving.and_then(Found::state), ..entry });
            }
            // A stopped one on mqferry must not stop the one that Kafka Connect runs.
            None => if is_live(arriving) { arriving } else { leaving }.and_then(Found::state).ok_or(
                "Its status does not show whether it is to run, as in a rebalance. Try again shortly.".into(),
            ),
        };
        let state = match state {
            Ok(state) => state,
            Err(blocker) => return Ok(Entry { blockers: vec![blocker], ..entry }),
        };

        let mut job = Job {
            name: name.into(),
            class,
            state,
            ferry_config: ours.unwrap_or(known).config.clone(),
            connect_config: theirs.unwrap_or(known).config.clone(),
            may_delete: theirs.is_none(),
            compares_offsets: class.is_sink() && theirs.is_some(),
            has_arrived: is_live(arriving),
        };
        match self.options.way {
            Way::ToMqferry => self.examine_coming(&mut entry, &mut job, theirs, ours)?,
            Way::Back => self.examine_going(&mut entry, &mut job, theirs, ours)?,
        }
        self.assess(&mut entry, &job, leaving)?;
        let is_confirmed = self.options.confirms_all || self.options.confirmed.iter().any(|it| it == name);
        entry.verdict = match (entry.blockers.is_empty(), entry.risks.is_empty() || is_confirmed) {
            (true, true) => Verdict::Ready,
            (true, false) => Verdict::Unconfirmed,
            (false, _) => Verdict::Blocked,
        };
        Ok(Entry { state: Some(state), job: Some(job), ..entry })
    }

    fn examine_coming(
        &self,
        entry: &mut Entry,
        job: &mut Job,
        theirs: Option<&Found>,
        ours: Option<&Found>,
    ) -> Result<(), String> {
        // Once Kafka Connect's has stopped, mqferry's config is the later one.
        let current =
            theirs.filter(|theirs| ours.is_none_or(|ours| ours.is_stopped() && !theirs.is_stopped()));
        if let Some(theirs) = current {
            job.ferry_config = theirs.config.clone();
            entry.notes.extend(self.inherit(job));
        }
        self.change(&mut job.ferry_config);
        if theirs.is_some() {
            self.probe_routes(entry, job)?;
        } else {
            self.fit_for_connect(entry, job)?;
        }

        let config = &job.ferry_config;
        entry.blockers.extend(masked_keys(config).into_iter().map(masked));
        let review = self.local.review(config);
        match self.ferry {
            Some(ferry) => {
                entry.blockers.extend(ferry.faults(config).map_err(on_ferry)?.into_iter().map(|(_, why)| why))
            }
            None => entry.blockers.extend(review.clone().err().unwrap_or_default()),
        }
        entry.notes.extend(review.unwrap_or_default());
        Ok(())
    }

    fn inherit(&self, job: &mut Job) -> Option<String> {
        match &self.options.settings {
            Some(settings) => {
                let keys = settings.pin(job.class, &mut job.ferry_config);
                (!keys.is_empty())
                    .then(|| format!("It gets what it inherited on Kafka Connect: {}.", keys.join(", ")))
            }
            None if self.options.has_same_settings => None,
            None => {
                let unnamed = CONVERTERS.iter().filter(|key| value(&job.ferry_config, key).is_none());
                let unnamed: String = unnamed.map(|key| format!("{key}, ")).collect();
                Some(format!(
                    "It inherits {unnamed}{}.* from Kafka Connect's workers, whose REST API does not show them. \
                     Name their settings with --from-worker.",
                    job.class.client()
                ))
            }
        }
    }

    /// Asks, since vendors number their versions in their own ways. `/stop` and `/offsets` came together.
    fn probe_routes(&self, entry: &mut Entry, job: &mut Job) -> Result<(), String> {
        match self.connect.find::<Value>(&job.name, "/offsets") {
            Ok(_) => {}
            Err(error) if is_unknown_route(&error) && job.state != InitialState::Running => {
                entry.blockers.push(
                    "Kafka Connect before 3.5 cannot stop it, nor create it again paused, so there would be no way \
                     back. Resume it first."
                        .into(),
                );
            }
            Err(error) if is_unknown_route(&error) => {
                (job.may_delete, job.compares_offsets) = (true, false);
                entry.risks.push(
                    "Kafka Connect before 3.5 cannot stop a connector, and a paused one keeps its messages and its \
                     consumer group. So the move deletes it there, and going back creates it again."
                        .into(),
                );
            }
            Err(error @ mqferry_client::ClientError::Refused { .. }) if job.compares_offsets => {
                job.compares_offsets = false;
                entry.risks.push(format!("Its offsets cannot be compared, because of {}", on_connect(error)));
            }
            Err(mqferry_client::ClientError::Refused { .. }) => {}
            Err(error) => return Err(on_connect(error)),
        }
        Ok(())
    }

    fn examine_going(
        &self,
        entry: &mut Entry,
        job: &mut Job,
        theirs: Option<&Found>,
        ours: Option<&Found>,
    ) -> Result<(), String> {
        let members = self.ferry()?.get::<ClusterStatus>("/cluster").map_err(on_ferry)?.members;
        entry.risks.extend(members.iter().filter(|member| member.state == "absent").map(|member| {
            format!(
                "Worker {} does not answer. If it is only cut off, it may still run a task.",
                member.worker_id
            )
        }));
        match theirs {
            Some(theirs) => {
                job.compares_offsets &= self.connect.find::<Value>(&job.name, "/offsets").is_ok();
                let (mut old, new) = (theirs.config.clone(), &job.ferry_config);
                let settings = self.options.settings.as_ref();
                let pinned = settings.map(|settings| settings.pin(job.class, &mut old)).unwrap_or_default();
                let old = &old;
                let unknown = Vec::from_iter(new.keys().filter(|key| is_inherited(old, key)).cloned());
                if settings.is_none() && !unknown.is_empty() {
                    entry.notes.push(format!(
                        "On Kafka Connect it inherits {}. With --from-worker, they are compared with mqferry's.",
                        unknown.join(", ")
                    ));
                }
                let keys: BTreeSet<_> = old.keys().chain(new.keys()).map(String::as_str).collect();
                let differs = |key: &&str| {
                    let is_unsaid = match settings {
                        // With --same-settings, both sides inherit it.
                        Some(_) => value(new, key).is_none() && pinned.iter().any(|pin| pin == key),
                        None => is_inherited(old, key),
                    };
                    value(old, key) != value(new, key) && !is_unsaid
                };
                let changed = Vec::from_iter(keys.into_iter().filter(differs));
                if job.state == InitialState::Stopped {
                    entry
                        .notes
                        .push("It is stopped, and stays so. If it should run, resume it afterwards.".into());
                }
                if !changed.is_empty() {
                    entry.risks.push(format!(
                        "Kafka Connect would run the config that it has, and mqferry's, which is deleted, differs in {}.",
                        changed.join(", ")
                    ));
                }
            }
            None => {
                self.change(&mut job.connect_config);
                entry.blockers.extend(masked_keys(&job.connect_config).into_iter().map(masked));
                let faults = self.fit_for_connect(entry, job)?;
                entry.blockers.extend(faults);
                if ours.is_some_and(|ours| ours.mark.is_none()) {
                    entry.risks.push(
                        "Kafka Connect does not have it, and would get mqferry's config. Its connectors ignore the \
                         keys that only mqferry knows, and inherit converters from its own workers."
                            .into(),
                    );
                }
            }
        }
        Ok(())
    }

    /// Adapts mqferry's config for a Kafka Connect that no longer has its own, and gives the faults that remain.
    fn fit_for_connect(&self, entry: &mut Entry, job: &mut Job) -> Result<Vec<String>, String> {
        let config = &mut job.connect_config;
        if is_exactly_once(config) && value(config, "tasks.max").is_some_and(|tasks| tasks != "1") {
            config.insert("tasks.max".into(), "1".into());
            entry.notes.push(
                "On Kafka Connect it gets one task, since only then does it deliver exactly once.".into(),
            );
        }
        let mut remaining = Vec::new();
        for (key, why) in self.connect.faults(config).map_err(on_connect)? {
            // Before 3.0 overrides are refused by default. Its own workers may have the same value.
            if is_client_pin(&key)
                && let Some(dropped) = config.remove(&key)
            {
                let mut inherited = config.clone();
                let pins =
                    self.options.settings.as_ref().map(|settings| settings.pin(job.class, &mut inherited));
                let is_same = pins.is_some() && value(&inherited, &key) == Some(dropped.trim());
                let findings = if is_same { &mut entry.notes } else { &mut entry.risks };
                findings.push(format!(
                    "Kafka Connect refuses {key}={dropped}, so there its workers' setting applies."
                ));
            } else {
                remaining.push(format!("Kafka Connect refuses it: {why}"));
            }
        }
        Ok(remaining)
    }

    fn change(&self, config: &mut Config) {
        for (key, value) in &self.options.changes {
            match value {
                Some(value) => config.insert(key.clone(), value.clone()),
                None => config.remove(key),
            };
        }
    }
}

fn masked(key: &str) -> String {
    format!("The value of {key} is masked. Log in as a user who sees it, or give it with --set.")
}
