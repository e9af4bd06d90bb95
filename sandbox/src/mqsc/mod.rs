//! MQSC, the language in which administrators define MQ objects.

mod attributes;
mod authority;
mod commands;
mod display;
mod objects;
mod routing;
mod script;

use crate::manager::QueueManager;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MqscReport {
    /// How many commands took effect.
    pub applied: usize,
    /// Each command, and each attribute of an applied command, that the sandbox has no use for.
    pub skipped: Vec<String>,
    /// A line for each DISPLAY that was answered.
    pub displayed: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct MqscError {
    /// Where the command starts, counting from 1.
    pub line: usize,
    pub cause: String,
}

pub(crate) fn run(manager: &mut QueueManager, script: &str) -> Result<MqscReport, MqscError> {
    let mut report = MqscReport::default();
    for script::Command { line, words } in script::parse(script) {
        let words = words.map_err(|cause| MqscError { line, cause })?;
        match words.as_slice() {
            [] => continue,
            [word] if commands::is_listed(&word.keyword, "END EXIT QUIT") => break,
            _ => {}
        }
        let effect = commands::run(manager, &words).map_err(|cause| MqscError { line, cause })?;
        // Only the first two words, because later ones can hold passwords.
        let title = words.iter().take(2).map(ToString::to_string).collect::<Vec<_>>().join(" ");
        match effect {
            commands::Effect::Displayed(shown) => report.displayed.push(shown),
            commands::Effect::Skipped => report.skipped.push(format!("line {line}: {title}")),
            commands::Effect::NoSuchObject => {
                report.skipped.push(format!("line {line}: {title}, as the sandbox has no such object"));
            }
            commands::Effect::Applied { ignored } => {
                manager.wake_all();
                report.applied += 1;
                let describe = |attribute| format!("line {line}: attribute {attribute} of {title}");
                report.skipped.extend(ignored.iter().map(describe));
            }
        }
    }
    Ok(report)
}
