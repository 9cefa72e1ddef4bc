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
    /// The partition of the job that writes the report, which then asks for no GPU. The default is the trials' own.
    report_partition: Option<String>,
    /// The account to charge.
    account: Option<String>,
    /// GPUs per task. With 0, trials run on the CPU.
    pub(crate) gpus: usize,
    /// CPU cores per task; as many trials run at once on them.
    pub(crate) cpus: usize,
    /// Memory per task, such as `16G`.
    pub(crate) memory: Option<String>,
    /// The time limit per task, such as `2:00:00`.
    time: Option<String>,
    /// The most tasks in the array. Trials beyond that share tasks.
    pub(crate) tasks: usize,
}

impl Default for SlurmSettings {
    fn default() -> Self {
        Self {
            partition: None,
            report_partition: None,
            account: None,
            gpus: 0,
            cpus: 1,
            memory: None,
            time: None,
            tasks: 1000,
        }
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

    /// What each task of the array asks for.
    pub(crate) fn for_trials(&self) -> Vec<String> {
        self.options(&self.partition, self.gpus, self.cpus)
    }

    /// Many sites refuse a job in a GPU partition unless it asks for a GPU, so beside the trials it asks for what they do.
    pub(crate) fn for_report(&self) -> Vec<String> {
        match self.report_partition {
            None if self.gpus > 0 => self.for_trials(),
            None => self.options(&self.partition, 0, 1),
            Some(_) => self.options(&self.report_partition, 0, 1),
        }
    }

    /// These go to sbatch as arguments, never into a script, so no value can be read as code.
    fn options(&self, partition: &Option<String>, gpus: usize, cpus: usize) -> Vec<String> {
        let given = [
            ("partition", partition),
            ("account", &self.account),
            ("mem", &self.memory),
            ("time", &self.time),
            ("cpus-per-task", &Some(cpus.to_string())),
            ("gres", &(gpus > 0).then(|| format!("gpu:{gpus}"))),
        ];
        given.into_iter().filter_map(|(option, value)| Some(format!("--{option}={}", value.as_ref()?))).collect()
    }
}
