//! `--slurm`: the trials as a job array over a shared folder, then a job that merges them and reports.

use std::path::{Path, PathBuf};
use std::process::Command;

use kinless_core::{Error, Result};
use kinless_models::device::Devices;

use super::folder::{Folder, RESOLVED, SLURM};
use super::{Plan, RunOptions, write_file};
use crate::{Experiment, SlurmSettings};

/// The jobs that Slurm took.
pub struct Submitted {
    /// The id of the array of trials.
    pub array: String,
    /// The id of the job that reports.
    pub merge: String,
    /// The run's folder.
    pub folder: PathBuf,
}

/// Prepares the run's folder and submits its trials.
pub fn submit(experiment: &Experiment, options: &RunOptions) -> Result<Submitted> {
    let slurm = &experiment.settings.slurm;
    // The submitting machine's own GPUs say nothing about the nodes'.
    let devices = match (&experiment.settings.device, slurm.gpus) {
        (Devices::Cuda(_), 0) => {
            return Err(
                experiment.locate(Error::settings("must be at least 1 to run on CUDA").under("gpus").under("slurm"))
            );
        }
        (Devices::Cpu, _) | (_, 0) => Devices::Cpu,
        (_, gpus) => Devices::Cuda((0..gpus).collect()),
    };
    let plan = Plan::new(experiment, devices, &options.load)?;
    let folder = Folder::claim(&plan, options)?;
    let out = std::path::absolute(folder.path()).map_err(Error::io(folder.path()))?;

    let program = std::env::current_exe().map_err(Error::io("kinless"))?;
    let program = shlex::bytes::try_quote(program.as_os_str().as_encoded_bytes()).map_err(Error::failed)?;
    let tasks = plan.trials.len().div_ceil(slurm.cpus.max(slurm.gpus)).min(slurm.tasks);
    let cache = if options.load.cache.is_some() { "" } else { " --no-cache" };
    let work = format!(
        " run {RESOLVED} --out . --threads {}{cache} --task \"$SLURM_ARRAY_TASK_ID\" --tasks {tasks}\n",
        slurm.cpus
    );
    for (script, arguments) in [("trials.sh", work.as_str()), ("merge.sh", " merge .\n")] {
        write_file(&out.join(SLURM).join(script), &[b"#!/bin/sh\nexec ", &*program, arguments.as_bytes()].concat())?;
    }
    // A task may start at once, and must find the folder free.
    drop(folder);

    // Slurm expands `%` in the whole path of a log, the working folder included.
    let log = |name| format!("--output={}/{SLURM}/{name}.log", out.display().to_string().replace('%', "%%"));
    let mut array =
        vec![format!("--array=0-{}", tasks - 1), format!("--cpus-per-task={}", slurm.cpus), log("trials-%a")];
    array.extend((slurm.gpus > 0).then(|| format!("--gres=gpu:{}", slurm.gpus)));
    let array = sbatch(&out, slurm, &array, "trials.sh")?;
    let merge = sbatch(&out, slurm, &[format!("--dependency=afterany:{array}"), log("merge")], "merge.sh")?;
    Ok(Submitted { array, merge, folder: out })
}

/// Submits a script and returns its job's id.
fn sbatch(out: &Path, slurm: &SlurmSettings, options: &[String], script: &str) -> Result<String> {
    let output = Command::new("sbatch")
        .current_dir(out)
        .args(["--parsable", "--job-name=kinless", "--requeue", "--open-mode=append"])
        .args(slurm.options())
        .args(options)
        .arg(Path::new(SLURM).join(script))
        .output()
        .map_err(|cause| Error::failed(format!("cannot start sbatch, which --slurm needs on the PATH: {cause}")))?;
    if !output.status.success() {
        return Err(Error::failed(format!(
            "Slurm refused {script}: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        )));
    }
    // The answer is `ID` or `ID;CLUSTER`.
    Ok(String::from_utf8_lossy(&output.stdout).trim().split(';').next().unwrap_or_default().into())
}
