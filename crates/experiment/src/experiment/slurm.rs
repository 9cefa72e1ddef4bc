//! What `--slurm` asks the scheduler for.

use kinless_core::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The `[slurm]` table. What it leaves out is left to the cluster's defaults.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SlurmSettings {
    /// The partition.
    partition: Option<String>,
    /// The account to charge.
    account: Option<String>,
    /// GPUs per task. With 0, trials run on the CPU.
    pub(crate) gpus: usize,
    /// CPU cores per task; as many trials run at once in it.
    pub(crate) cpus: usize,
    /// Memory per task, such as `16G`.
    memory: Option<String>,
    /// The time limit per task, such as `2:00:00`.
    time: Option<String>,
    /// The most tasks in the array. Trials beyond that share tasks.
    pub(crate) tasks: usize,
}

impl Default for SlurmSettings {
    fn default() -> Self {
        Self { partition: None, account: None, gpus: 0, cpus: 1, memory: None, time: None, tasks: 1000 }
    }
}

impl SlurmSettings {
    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure(self.gpus <= 64, "gpus", "at most 64")?;
        ensure(self.cpus > 0, "cpus", "at least 1")?;
        ensure(self.tasks > 0, "tasks", "at least 1")
    }

    /// These go to sbatch as arguments, never into a script, so no value can be read as code.
    pub(crate) fn options(&self) -> Vec<String> {
        let given =
            [("partition", &self.partition), ("account", &self.account), ("mem", &self.memory), ("time", &self.time)];
        given.into_iter().filter_map(|(option, value)| Some(format!("--{option}={}", value.as_ref()?))).collect()
    }
}
