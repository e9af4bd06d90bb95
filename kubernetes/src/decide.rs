//! Which resource each connector follows, and which connectors must go.

use std::collections::{BTreeMap, BTreeSet};

/// What was seen of one API group.
pub struct Sight {
    pub mark: String,
    pub names: BTreeSet<String>,
    pub is_claimed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Follow,
    Refuse,
    Stop,
    Delete,
}

/// Each decision comes with a connector's name and the index of its sight. `unseen` are the marks of the groups
/// that could not be listed, and `owners` the connectors' marks, by name.
pub fn decide(
    sights: &[Sight],
    unseen: &[String],
    owners: &BTreeMap<String, String>,
) -> Vec<(String, usize, Decision)> {
    let names = BTreeSet::from_iter(sights.iter().flat_map(|sight| &sight.names).chain(owners.keys()));
    let mut decisions = Vec::new();
    for name in names.into_iter().filter(|name| owners.get(*name).is_none_or(|mark| !unseen.contains(mark))) {
        let owner = sights.iter().position(|sight| Some(&sight.mark) == owners.get(name));
        let asks = |index: &usize| !sights[*index].is_claimed && sights[*index].names.contains(name);
        let askers = Vec::from_iter((0..sights.len()).filter(asks));
        let followed = owner.filter(asks).or(askers.first().copied());
        for index in askers {
            let decision = if Some(index) == followed { Decision::Follow } else { Decision::Refuse };
            decisions.push((name.clone(), index, decision));
        }
        if let (None, Some(index)) = (followed, owner) {
            let decision = if sights[index].is_claimed { Decision::Stop } else { Decision::Delete };
            decisions.push((name.clone(), index, decision));
        }
    }
    decisions
}

#[cfg(test)]
mod tests {
    use super::Decision::*;
    use super::*;

    fn sight(mark: &str, names: &[&str], is_claimed: bool) -> Sight {
        Sight { mark: mark.into(), names: names.iter().map(|name| name.to_string()).collect(), is_claimed }
    }

    /// About the connector `a`.
    fn decided(sights: &[Sight], unseen: &[&str], owner: Option<&str>) -> Vec<(usize, Decision)> {
        let unseen = Vec::from_iter(unseen.iter().map(|mark| mark.to_string()));
        let owners = owner.iter().map(|mark| ("a".into(), mark.to_string())).collect();
        decide(sights, &unseen, &owners).into_iter().map(|(_, index, decision)| (index, decision)).collect()
    }

    #[test]
    fn only_a_connector_whose_own_resource_is_seen_to_be_gone_is_deleted() {
        let none = [sight("strimzi", &[], false)];
        assert_eq!(decided(&none, &[], Some("strimzi")), [(0, Delete)]);
        assert_eq!(decided(&none, &[], None), []);
        assert_eq!(decided(&none, &[], Some("another cluster")), []);
        assert_eq!(decided(&none, &["ibm"], Some("ibm")), []);
    }

    #[test]
    fn a_claimed_label_is_left_alone_and_what_ran_under_it_is_stopped() {
        let claimed = [sight("strimzi", &["a"], true)];
        assert_eq!(decided(&claimed, &[], None), []);
        assert_eq!(decided(&claimed, &[], Some("strimzi")), [(0, Stop)]);
    }

    #[test]
    fn of_two_resources_with_one_name_the_owner_keeps_the_connector() {
        let both = [sight("strimzi", &["a"], false), sight("ibm", &["a"], false)];
        assert_eq!(decided(&both, &[], None), [(0, Follow), (1, Refuse)]);
        assert_eq!(decided(&both, &[], Some("ibm")), [(0, Refuse), (1, Follow)]);
        assert_eq!(decided(&both[..1], &["ibm"], Some("ibm")), []);
        let moved = [sight("strimzi", &["a"], false), sight("ibm", &[], false)];
        assert_eq!(decided(&moved, &[], Some("ibm")), [(0, Follow)]);
    }
}
