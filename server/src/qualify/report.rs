//! What was checked, on the screen as it happens and in Markdown at the end.

use jiff::Timestamp;
use mqferry_mq::Manager;

use super::site::Site;
use crate::library::Library;
use crate::process::say;
use crate::table::printable;

pub enum Verdict {
    Passed,
    Failed(String),
    NotRun(String),
}

impl From<anyhow::Result<()>> for Verdict {
    fn from(outcome: anyhow::Result<()>) -> Self {
        outcome.map_or_else(|error| Self::Failed(format!("{error:#}")), |()| Self::Passed)
    }
}

pub struct Report<'a> {
    site: &'a Site,
    facts: Vec<(&'static str, String)>,
    /// The subject, the claim and its verdict.
    checks: Vec<(String, String, Verdict)>,
}

impl<'a> Report<'a> {
    pub fn new(site: &'a Site, manager: &Manager, started: Timestamp) -> Self {
        let library = match &site.library {
            Library::Sandbox => "the sandbox's, so this says nothing about IBM MQ".into(),
            Library::Search => "IBM's, from the usual places".into(),
            Library::At(path) => path.display().to_string(),
        };
        let mut facts = vec![
            ("Started", format!("{started:.0}")),
            ("mqferry", format!("{} on {}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH)),
            ("Connection", site.connector.endpoint().to_string()),
            ("Answered by", format!("{}, whose id is {}", manager.name, manager.id)),
            ("Client library", library),
            ("Scratch queues", site.scratch.name("*")),
        ];
        facts.extend(site.topics.iter().map(|topics| {
            let brokers = site.connector.brokers();
            (
                "Scratch topics",
                format!("{} and {} at {brokers}, which are yours to delete", topics.messages, topics.markers),
            )
        }));
        facts.iter().for_each(|(name, fact)| say(format!("{name}: {}", site.hide(fact))));
        Self { site, facts, checks: Vec::new() }
    }

    pub fn add(&mut self, subject: &str, claim: &str, verdict: Verdict) {
        let (word, detail) = verdict.words();
        let detail = if detail.is_empty() { String::new() } else { format!(": {detail}") };
        say(printable(&self.site.hide(&format!("{word:8}{subject}: {claim}{detail}"))));
        self.checks.push((subject.into(), claim.into(), verdict));
    }

    pub fn failures(&self) -> usize {
        self.count(|verdict| matches!(verdict, Verdict::Failed(_)))
    }

    fn count(&self, is_counted: fn(&Verdict) -> bool) -> usize {
        self.checks.iter().filter(|(.., verdict)| is_counted(verdict)).count()
    }

    pub fn summary(&self) -> String {
        let (passed, failed) = (self.count(|verdict| matches!(verdict, Verdict::Passed)), self.failures());
        format!("{passed} passed, {failed} failed, and {} did not run.", self.checks.len() - passed - failed)
    }

    pub fn markdown(&self) -> String {
        let row = |cells: &[&str]| {
            let cells = cells.iter().map(|cell| printable(&self.site.hide(cell)).replace('|', "\\|"));
            format!("| {} |\n", Vec::from_iter(cells).join(" | "))
        };
        let facts = String::from_iter(self.facts.iter().map(|(name, fact)| row(&[name, fact])));
        let mut checks = Vec::from_iter(&self.checks);
        checks.sort_by_key(|(.., verdict)| matches!(verdict, Verdict::Passed));
        let checks = String::from_iter(checks.into_iter().map(|(subject, claim, verdict)| {
            let (word, detail) = verdict.words();
            row(&[word, subject, claim, detail])
        }));
        format!(
            "# mqferry qualify\n\n**{}**\n\n| | |\n|---|---|\n{facts}\n| Result | Subject | Check | Detail |\n|---|---|---|---|\n{checks}\n\
             It restarts neither the queue manager nor a broker, and cuts no network.\n",
            self.summary()
        )
    }
}

impl Verdict {
    fn words(&self) -> (&'static str, &str) {
        match self {
            Self::Passed => ("ok", ""),
            Self::Failed(how) => ("FAILED", how),
            Self::NotRun(why) => ("not run", why),
        }
    }
}
