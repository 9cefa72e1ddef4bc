//! The memory that the process holds, that it may have, and that a trial will take.

use std::fs;
use std::path::Path;

use kinless_core::{Error, Result, Role};
use kinless_method::rows_at_once;

use super::plan::{PlannedTrial, RunPlan};

/// The memory that a run's trials may take, and what each is expected to.
pub(super) struct Budget {
    /// Bytes beyond those that the process holds already, if the system or the user says.
    pub(super) room: Option<u64>,
    /// By trial.
    pub(super) estimates: Vec<u64>,
}

impl Budget {
    /// Refuses a plan whose largest trial would not fit even alone. `given` is the limit for the whole process.
    pub(super) fn new(plan: &RunPlan, given: Option<u64>) -> Result<Self> {
        let held = resident().unwrap_or(0);
        let limit = given.or_else(|| Some((held + available()?).min(cgroup_limit().unwrap_or(u64::MAX))));
        let estimates: Vec<u64> = plan.trials.iter().map(|trial| estimate(plan, trial)).collect();
        let largest = plan.trials.iter().zip(&estimates).max_by_key(|&(_, bytes)| bytes);
        if let (Some(limit), Some((trial, &bytes))) = (limit, largest)
            && held + bytes > limit
        {
            return Err(Error::settings(format!(
                "{} needs about {} of memory, {} of it for the data and the program, but {} is {}; use fewer rows or \
                 columns, or give it more with --memory",
                trial.title,
                show_size(held + bytes),
                show_size(held),
                if given.is_some() { "the limit" } else { "all that is available" },
                show_size(limit)
            )));
        }
        Ok(Self { room: limit.map(|limit| limit - held.min(limit)), estimates })
    }
}

/// The bytes that a trial takes beside the dataset. Each member has two working copies of its training rows' numbers,
/// and later scores the other rows in blocks.
pub(super) fn estimate(plan: &RunPlan, trial: &PlannedTrial) -> u64 {
    let (draw, classifier) = (&plan.draws[trial.draw], &plan.method(trial).classifier);
    let schemas = plan.data[draw.data].dataset.inputs.schemas();
    let read = classifier.views_among(&schemas).unwrap_or_default();
    let widths = read.iter().filter_map(|&view| Some(schemas[view].features.as_ref()?.columns.len()));
    let (train, families) = (draw.draw.rows(&[Role::Train]).len(), draw.summary.known.len());
    let block = (draw.summary.rows.iter().sum::<usize>() - train).min(rows_at_once(families));
    let scoring = block * (widths.clone().max().unwrap_or(0) + read.len() * families);
    (size_of::<f32>() * scoring.max(2 * train * widths.sum::<usize>())) as u64
}

/// The bytes of the process that are in memory now.
pub(super) fn resident() -> Option<u64> {
    bytes_in("/proc/self/status", "VmRSS:")
}

fn available() -> Option<u64> {
    bytes_in("/proc/meminfo", "MemAvailable:")
}

/// The value of a line such as `VmRSS:  1234 kB`.
fn bytes_in(file: &str, key: &str) -> Option<u64> {
    let kibibytes: u64 = fs::read_to_string(file).ok()?.split_once(key)?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes << 10)
}

/// The limit of a container or a Slurm job: the lowest from the process's control group up (see cgroups(7)).
fn cgroup_limit() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let limit = |line: &str| {
        let (root, file, group) = match line.split_once(':')?.1.split_once(":/")? {
            ("", group) => ("/sys/fs/cgroup", "memory.max", group),
            ("memory", group) => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => return None,
        };
        let read = |group| fs::read_to_string(Path::new(root).join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(read).min()
    };
    groups.lines().filter_map(limit).min()
}

/// Reads a size such as `8G` or `512MB`. The units are powers of 1,024, as in Slurm and Docker.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let lower = text.trim().to_lowercase();
    let number = lower.trim_end_matches(char::is_alphabetic);
    let unit = lower[number.len()..].trim_end_matches('b').trim_end_matches('i');
    let power = ["k", "m", "g", "t"].iter().position(|known| *known == unit);
    match (number.trim().parse::<f64>(), power) {
        (Ok(number), Some(power)) if number > 0.0 => Ok((number * 1024f64.powi(power as i32 + 1)) as u64),
        _ => Err(format!("`{text}` is no size; write one such as 8G or 512M")),
    }
}

/// A size as [`parse_size`] reads it.
pub fn show_size(bytes: u64) -> String {
    if bytes >= 1 << 30 {
        format!("{:.1}G", bytes as f64 / f64::from(1 << 30))
    } else {
        format!("{}M", bytes.div_ceil(1 << 20))
    }
}

#[test]
fn sizes_are_read_as_slurm_and_docker_write_them() {
    assert_eq!(["8G", "1.5 GiB", "512mb", "2T"].map(parse_size), [8 << 30, 3 << 29, 512 << 20, 2 << 40].map(Ok));
    assert!(["8", "G", "-1G", "8X", "nanG"].into_iter().all(|text| parse_size(text).is_err()));
}
