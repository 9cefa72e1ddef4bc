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

/// The most bytes that all of the process's trials held on a GPU while one of them ran.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct GpuUse {
    /// In tensors.
    allocated: u64,
    /// In all, which includes what is kept for reuse.
    pub(super) reserved: u64,
    /// How far that rose above its lowest so far.
    growth: u64,
    lowest: Option<u64>,
}

impl GpuUse {
    /// Takes in the present figures.
    pub(super) fn add(&mut self, allocated: u64, reserved: u64) {
        let lowest = *self.lowest.insert(self.lowest.map_or(reserved, |lowest| lowest.min(reserved)));
        self.allocated = self.allocated.max(allocated);
        self.reserved = self.reserved.max(reserved);
        self.growth = self.growth.max(reserved - lowest);
    }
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

    /// Learns a method's need from what was `used` since its first `trial` began. That is the growth, unless the trial
    /// reused memory; so it is never less than an even share of the tensors.
    pub(super) fn measure(&mut self, trial: usize, used: GpuUse) {
        if let Some(&Running { job, gpu: Some(gpu), .. }) = self.running.iter().find(|it| it.job.trial == trial)
            && job.uses_gpu
            && !self.needs.contains_key(&job.method)
        {
            let need = used.growth.max(used.allocated / self.training_on(gpu).count() as u64);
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

#[cfg(test)]
mod tests {
    use super::*;

    const GB: u64 = 1 << 30;

    /// Trials of the given methods. Method 0 trains on the CPU.
    fn schedule(limits: Limits, methods: impl IntoIterator<Item = usize>, memory: u64) -> Schedule {
        let job = |(trial, method)| Job { trial, method, memory, uses_gpu: method > 0 };
        Schedule::new(limits, methods.into_iter().enumerate().map(job))
    }

    fn start_all(schedule: &mut Schedule) -> Vec<(usize, Option<usize>)> {
        std::iter::from_fn(|| schedule.start()).map(|(job, gpu)| (job.trial, gpu)).collect()
    }

    fn roomy(threads: usize, gpus: &[(usize, u64)]) -> Limits {
        Limits { threads, trials: usize::MAX, memory: 1000 * GB, gpus: gpus.into() }
    }

    #[test]
    fn trials_on_a_gpu_follow_its_free_memory_and_not_the_threads() {
        for (threads, takes, at_once) in [(32, 10 * GB, 1), (32, 3 * GB, 3), (1, 3 * GB, 3), (1, GB / 100, 8)] {
            let mut schedule = schedule(roomy(threads, &[(0, 15 * GB)]), [1; 40], 0);
            assert_eq!(start_all(&mut schedule), [(0, Some(0))], "one, until it has shown what it takes");
            let mut used = GpuUse::default();
            [(0, GB), (takes / 4, GB + takes), (0, GB)].into_iter().for_each(|(tensors, all)| used.add(tensors, all));
            schedule.measure(0, used);
            assert_eq!(1 + start_all(&mut schedule).len(), at_once);
        }
        let mut mixed = schedule(roomy(2, &[(3, GB), (5, GB)]), [1, 1, 1, 0, 0, 0], 0);
        assert_eq!(start_all(&mut mixed), [(0, Some(3)), (1, Some(5)), (3, Some(3)), (4, Some(3))]);
    }

    #[test]
    fn trials_on_the_cpu_follow_the_threads_and_the_memory() {
        for (limits, each, at_once) in [
            (roomy(4, &[]), GB, 4),
            (roomy(4, &[]), 400 * GB, 2),
            (roomy(4, &[]), 2000 * GB, 1),
            (Limits { trials: 3, ..roomy(4, &[]) }, GB, 3),
        ] {
            let mut schedule = schedule(limits, [0, 1].repeat(5), each);
            assert_eq!(start_all(&mut schedule).len(), at_once);
            assert!(!schedule.end(0, false));
            assert_eq!(start_all(&mut schedule), [(at_once, None)]);
        }
    }
}
