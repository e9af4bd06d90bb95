//! SET AUTHREC and DELETE AUTHREC.

use super::commands::{Effect, Parameters, is_listed};
use super::script::Word;
use crate::manager::{Authority, ObjectType, QueueManager};
use crate::names;

const OTHER_TYPES: &str = "AUTHINFO CHANNEL CLNTCONN COMMINFO LISTENER NAMELIST PROCESS SERVICE";

pub fn run(manager: &mut QueueManager, verb: &str, mut parameters: Parameters) -> Result<Effect, String> {
    let mut value = |keyword| parameters.take(keyword).and_then(|word| word.value.as_deref());
    let (kind, profile, user, group) =
        (value("OBJTYPE"), value("PROFILE"), value("PRINCIPAL"), value("GROUP"));
    let kind = match kind {
        Some("QMGR") => ObjectType::QueueManager,
        Some("QUEUE") => ObjectType::Queue,
        Some("TOPIC") => ObjectType::Topic,
        Some("RQMNAME") => ObjectType::RemoteQueueManager,
        Some(other) if is_listed(other, OTHER_TYPES) => return Ok(Effect::Skipped),
        _ => return Err(format!("{verb} AUTHREC needs an OBJTYPE, such as OBJTYPE(QUEUE)")),
    };
    let profile = match profile {
        _ if kind == ObjectType::QueueManager => "",
        // Holds the authority to create objects, which no client of the sandbox can.
        Some("@class" | "@CLASS") => return Ok(Effect::Skipped),
        Some(profile) if names::is_object_name(&profile.replace(['*', '?'], "_"), 48) => profile,
        _ => {
            return Err(format!("{verb} AUTHREC needs a PROFILE: an object's name, perhaps with ?, * or **"));
        }
    };
    let user = match (user, group) {
        (Some(user), _) if !user.is_empty() => user,
        // The sandbox does not know who is in a group.
        (_, Some(_)) => return Ok(Effect::Skipped),
        _ => return Err(format!("{verb} AUTHREC needs a PRINCIPAL or a GROUP")),
    };
    let ignored = Vec::from_iter(group.map(|_| "GROUP".to_owned()));
    if verb == "DELETE" {
        let may_be_absent = parameters.take_ignore_state();
        parameters.allow_only("")?;
        let found = manager.authorities.remove(user, kind, profile);
        return Ok(if found || may_be_absent { Effect::Applied { ignored } } else { Effect::NoSuchObject });
    }
    let (added, removed) = (parameters.take("AUTHADD"), parameters.take("AUTHRMV"));
    if added.or(removed).is_none() {
        return Err("SET AUTHREC needs AUTHADD or AUTHRMV".to_owned());
    }
    let (added, removed) = (authorities(added)?, authorities(removed)?);
    parameters.allow_only("SERVCOMP")?;
    let granted = manager.authorities.entry(user, kind, profile);
    *granted = granted.without(removed).with(added);
    Ok(Effect::Applied { ignored })
}

fn authorities(list: Option<&Word>) -> Result<Authority, String> {
    let mut names = list.and_then(|word| word.value.as_deref()).unwrap_or_default().split_whitespace();
    names.try_fold(Authority::default(), |all, name| {
        Authority::named(name).map(|one| all.with(one)).ok_or_else(|| format!("{name} is not an authority"))
    })
}
