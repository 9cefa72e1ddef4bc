//! Which trial starts next, and on which GPU. This file only counts: it starts no thread and asks no device.

use std::collections::{BTreeMap, VecDeque};

/// A GPU runs its trials' kernels one after another, so more than these only wait for each other.
const TRIALS_PER_GPU: usize = 8;
/// The percentage of a GPU's free memory that is given out. The rest is for fragmentation and for peaks that were missed.
const GPU_PERCENT: u64 = 75;

/// What a run may use.
pub(super) struct Limits {
    /// Trials at once that do not train on a GPU.
    pub(super) threads: usize,
    /// Trials at once in all.
    pub(super) trials: usize,
    /// Bytes that the trials may take together.
    pub(super) memory: u64,
    /// Each GPU with its free bytes.
    pub(super) gpus: Vec<(usize, u64)>,
}

/// A trial that has yet to end.
#[derive(Debug, Clone, Copy)]
pub(super) struct Job {
    pub(super) trial: usize,
    /// Trials of one method take about the same memory on a GPU.
    pub(super) method: usize,
    /// Its estimated bytes of main memory.
    pub(super) memory: u64,
    /// Whether it trains on a GPU when it has one.
    pub(super) uses_gpu: bool,
}

struct Running {
    job: Job,
    gpu: Option<usize>,
    /// Whether another trial ran at any time beside it.
    shared: bool,
}

pub(super) struct Schedule {
    limits: Limits,
    waiting: VecDeque<Job>,
    /// Trials that ran out of memory. Each runs by itself once all others are over.
    retries: VecDeque<Job>,
    running: Vec<Running>,
    /// By method, the bytes that one trial takes on a GPU, once that has been seen.
    needs: BTreeMap<usize, u64>,
}

impl Schedule {
    pub(super) fn new(limits: Limits, jobs: impl IntoIterator<Item = Job>) -> Self {
        let has_gpu = !limits.gpus.is_empty();
        let waiting = jobs.into_iter().map(|job| Job { uses_gpu: job.uses_gpu && has_gpu, ..job }).collect();
        Self { limits, waiting, retries: VecDeque::new(), running: Vec::new(), needs: BTreeMap::new() }
    }

    /// Starts the first waiting trial that there is room for, and returns it with its GPU. A lone trial always has room.
    pub(super) fn start(&mut self) -> Option<(Job, Option<usize>)> {
        if self.running.is_empty() && self.waiting.is_empty() {
            self.waiting.extend(self.retries.pop_front());
        }
        let (place, gpu) = self.waiting.iter().enumerate().find_map(|(place, job)| Some((place, self.room(job)?)))?;
        let (job, shared) = (self.waiting.remove(place)?, !self.running.is_empty());
        self.running.iter_mut().for_each(|other| other.shared = true);
        self.running.push(Running { job, gpu, shared });
        Some((job, gpu))
    }

    /// The GPU that `job` would get, if it can start now.
    fn room(&self, job: &Job) -> Option<Option<usize>> {
        let memory = self.running.iter().map(|other| other.job.memory).sum::<u64>() + job.memory;
        let on_cpu = self.running.iter().filter(|other| !other.job.uses_gpu).count();
        let full = self.running.len() >= self.limits.trials
            || memory > self.limits.memory
            || (!job.uses_gpu && on_cpu >= self.limits.threads);
        if full && !self.running.is_empty() {
            return None;
        }
        let roomy = self.limits.gpus.iter().filter(|&&(gpu, free)| !job.uses_gpu || self.fits(job, gpu, free));
        let gpu = roomy.map(|&(gpu, _)| gpu).min_by_key(|&gpu| self.training_on(gpu).count());
        (gpu.is_some() || !job.uses_gpu).then_some(gpu)
    }

    fn training_on(&self, gpu: usize) -> impl Iterator<Item = &Job> {
        self.running.iter().filter(move |it| it.job.uses_gpu && it.gpu == Some(gpu)).map(|it| &it.job)
    }

    /// A method's first trial counts as half of the GPU, and no other starts there until it has shown what it takes.
    fn fits(&self, job: &Job, gpu: usize, free: u64) -> bool {
        let taken: Option<u64> = self.training_on(gpu).map(|other| self.needs.get(&other.method)).sum();
        let need = self.needs.get(&job.method).copied().unwrap_or(free / 2);
        match self.training_on(gpu).count() {
            0 => true,
            TRIALS_PER_GPU.. => false,
            _ => taken.is_some_and(|taken| taken + need <= free / 100 * GPU_PERCENT),
        }
    }

    /// Learns a method's need from `peak`, the most bytes that all trials together held on its GPU while `trial` ran.
    pub(super) fn measure(&mut self, trial: usize, peak: u64) {
        if let Some(&Running { job, gpu: Some(gpu), .. }) = self.running.iter().find(|it| it.job.trial == trial)
            && job.uses_gpu
            && !self.needs.contains_key(&job.method)
        {
            let others: u64 = self.training_on(gpu).filter_map(|other| self.needs.get(&other.method)).sum();
            let need = peak.saturating_sub(others).max(peak / self.training_on(gpu).count() as u64);
            self.needs.insert(job.method, need);
        }
    }

    /// Takes note that `trial` is over, and returns whether it will be tried again, alone.
    pub(super) fn end(&mut self, trial: usize, out_of_memory: bool) -> bool {
        let place = self.running.iter().position(|it| it.job.trial == trial).expect("only a running trial ends");
        let Running { job, shared, .. } = self.running.remove(place);
        if out_of_memory && shared {
            self.retries.push_back(job);
            self.needs.entry(job.method).and_modify(|need| *need = need.saturating_mul(2));
        }
        out_of_memory && shared
    }
}
