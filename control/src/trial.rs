//! Tries a config on a sample, and stores nothing.

use crate::{Config, Control, ControlError, Invalid, Problem, Sample, Trial};

impl Control {
    pub async fn try_sample(&self, config: Config, sample: Sample) -> Result<Trial, ControlError> {
        let runner = self.runner.clone();
        match tokio::task::spawn_blocking(move || runner.try_sample(&config, &sample)).await {
            Ok(Ok(trial)) => Ok(trial),
            Ok(Err(Invalid::UnknownClass(message))) => Err(ControlError::UnknownClass(message)),
            Ok(Err(Invalid::Keys(problems))) => {
                Err(ControlError::InvalidConfig(Problem::messages(&problems)))
            }
            Err(_) => Err(ControlError::Bug),
        }
    }
}
