//! `mqferry connectors apply`

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use mqferry_client::{ConnectorFile, Connectors, InitialState, masked_keys};

use super::Results;
use crate::files;

pub(super) fn run(api: Connectors, paths: &[PathBuf], is_dry: bool, results: &mut Results) -> Result<()> {
    let (mut connectors, mut faults) = (Vec::<ConnectorFile>::new(), Vec::new());
    for path in paths {
        let connector = files::connector_or_input(path)?;
        if let Some(earlier) = connectors.iter().position(|other| other.name == connector.name) {
            let earlier = paths[earlier].display();
            bail!("{earlier} and {} both name the connector {:?}", path.display(), connector.name);
        }
        let masked = masked_keys(&connector.config).into_iter();
        let masked =
            masked.map(|key| format!("the value of {key} is masked. Write the real one, or a reference"));
        let refused = api.faults(&connector.config)?.into_iter().map(|(_, fault)| fault);
        faults.extend(masked.chain(refused).map(|fault| format!("\n{}: {fault}", path.display())));
        connectors.push(connector);
    }
    ensure!(faults.is_empty(), "nothing was changed:{}", faults.concat());

    for ConnectorFile { name, config, initial_state, .. } in &connectors {
        let apply = || -> Result<_> {
            Ok(match api.config(name)? {
                Some(stored) if stored == *config => "unchanged",
                Some(_) if is_dry => "would be updated",
                None if is_dry => "would be created",
                Some(_) => api.put_config(name, config).map(|()| "updated")?,
                None => {
                    api.create(name, config, initial_state.unwrap_or(InitialState::Running))?;
                    "created"
                }
            })
        };
        results.add(name, apply().with_context(|| name.clone())?);
    }
    Ok(())
}
