//! `--slurm`: the trials as a job array over a shared folder, then a job that merges them and reports.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use kinless_core::{Error, Result};
use kinless_models::device::Devices;

use super::layout::{self, RESOLVED, SLURM};
use super::memory::{Budget, parse_size};
use super::options::RunOptions;
use super::plan::RunPlan;
use super::prepare::prepare;
use crate::experiment::Experiment;

static PROGRAM: OnceLock<Vec<OsString>> = OnceLock::new();

/// The command that starts kinless in a job, where that is not this process's executable: `python -m kinless`, say.
/// The first call holds for the whole process.
pub fn set_program(words: Vec<OsString>) {
    _ = PROGRAM.set(words);
}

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
    let mut plan = RunPlan::new(experiment, devices, options)?;
    let memory = options.memory.or(slurm.memory.as_deref().and_then(|size| parse_size(size).ok()));
    memory.map(|limit| Budget::new(&plan, Some(limit))).transpose()?;
    let folder = prepare(&mut plan, options)?;
    let out = std::path::absolute(folder.path()).map_err(Error::io(folder.path()))?;

    let tasks = plan.trials.len().div_ceil(slurm.cpus.max(slurm.gpus)).min(slurm.tasks);
    let mut work = format!("run {RESOLVED} --out . --threads {}", slurm.cpus);
    work.extend(options.load.cache.is_none().then_some(" --no-cache"));
    work.extend(memory.map(|bytes| format!(" --memory {}K", bytes.div_ceil(1024))));
    work.extend(options.trials_at_once.map(|trials| format!(" --trials-at-once {trials}")));
    work += &format!(" --task \"$SLURM_ARRAY_TASK_ID\" --tasks {tasks}");
    let files = layout::job_files(tasks);
    files.iter().try_for_each(|name| folder.files.check(name))?;
    folder.files.reserve(&files)?;
    for (name, arguments) in [("trials.sh", work.as_str()), ("merge.sh", "merge .")] {
        folder.files.write_file(&format!("{SLURM}/{name}"), &script(arguments)?)?;
    }
    // A task may start at once, and must find the folder free.
    drop(folder);

    // Slurm expands `%` in the whole path of a log, the working folder included.
    let log = |name| format!("--output={}/{SLURM}/{name}.log", out.display().to_string().replace('%', "%%"));
    let own = vec![format!("--array=0-{}", tasks - 1), log("trials-%a")];
    let array = sbatch(&out, &[slurm.for_trials(), own].concat(), "trials.sh")?;
    let own = vec![format!("--dependency=afterany:{array}"), log("merge")];
    let merge = sbatch(&out, &[slurm.for_report(), own].concat(), "merge.sh").map_err(|error| {
        Error::failed(format!(
            "{error}\nThe trials go on as job {array}. Once it has ended, `kinless merge` on {} writes the results; \
             `slurm.report_partition` sends that job to another partition",
            out.display()
        ))
    })?;
    Ok(Submitted { array, merge, folder: out })
}

/// A shell script that starts kinless with `arguments`.
fn script(arguments: &str) -> Result<Vec<u8>> {
    let own = || Ok(vec![std::env::current_exe().map_err(Error::io("kinless"))?.into()]);
    let words: Vec<OsString> = PROGRAM.get().cloned().map_or_else(own, Ok::<_, Error>)?;
    let program = shlex::bytes::try_join(words.iter().map(|word| word.as_encoded_bytes())).map_err(Error::failed)?;
    Ok([b"#!/bin/sh\nexec ", &*program, b" ", arguments.as_bytes(), b"\n"].concat())
}

/// Submits a script and returns its job's id.
fn sbatch(out: &Path, options: &[String], script: &str) -> Result<String> {
    let output = Command::new("sbatch")
        .current_dir(out)
        .args(["--parsable", "--job-name=kinless", "--requeue", "--open-mode=append"])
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
