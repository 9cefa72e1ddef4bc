//! What happens when memory or the user's patience runs out.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use kinless::core::{Archive, Classifier, Component, Context, Error, Model, Need, Part, Reads, Result, Training};
use kinless::{Experiment, RunOptions, Stage};

use crate::workdir::{DATA, TREES, Workdir, assert_says, wait_until};

#[test]
fn a_job_that_cannot_fit_is_refused_with_its_estimate() {
    let workdir = Workdir::new(&[DATA, TREES]);
    let said = workdir.exits(2, "run e.toml --memory 20M").err;
    assert_says(&said, &["trees on draw0 needs about ", "the limit is 20M"]);
    assert!(!workdir.path("runs").exists());
}

#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Hooked {}

impl Component for Hooked {
    const NAME: &str = "hooked";
    const SUMMARY: &str = "A forest that first does what a test says";
}

type Hook = Arc<dyn Fn(&dyn Context) -> Result<()> + Send + Sync>;

struct HookedForest(Part<dyn Classifier>, Hook);

impl Classifier for HookedForest {
    fn reads(&self) -> Option<Reads> {
        self.0.reads()
    }

    fn offers(&self) -> Vec<Need> {
        Vec::new()
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        self.1(training.context).and_then(|()| self.0.fit(training))
    }

    fn load(&self, archive: &Archive, context: &dyn Context) -> Result<Box<dyn Model>> {
        self.0.load(archive, context)
    }
}

/// Runs two draws of `hooked` on two threads.
fn run_hooked(workdir: &Workdir, hook: Hook, options: RunOptions) -> Result<kinless::Finished> {
    let registry = kinless::registry().with_maker::<dyn Classifier, Hooked>(move |_, registry| {
        let forest = &mut kinless::core::Choice("{ kind = 'forest', trees = 5 }".parse().unwrap());
        Ok(Box::new(HookedForest(registry.build(forest)?, hook.clone())))
    });
    let text = format!("device = 'cpu'\n{DATA}repeats = 2\nvalidation = 0.3\n[[method]]\nkind = 'hooked'");
    let pool = Some(Arc::new(rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap()));
    let experiment = Experiment::parse(&text, workdir.path("e.toml"), &[], &registry)?;
    kinless::run(&experiment, &RunOptions { out: Some(workdir.path("out")), pool, ..options })
}

#[test]
fn a_trial_that_runs_out_of_memory_is_tried_again_alone_and_only_once() {
    for (failing_fits, failures) in [(2, 0), (usize::MAX, 2)] {
        let (fits, stages) = (AtomicUsize::new(0), Arc::new(Mutex::new(Vec::new())));
        let hook: Hook = Arc::new(move |_| match fits.fetch_add(1, SeqCst) < failing_fits {
            true => Err(Error::failed("CUDA out of memory. Tried to allocate 2.00 GiB")),
            false => Ok(()),
        });
        let seen = stages.clone();
        let on_progress: kinless_experiment::OnProgress = Arc::new(move |it| match it.stage {
            Stage::Steps { .. } => {}
            stage => seen.lock().unwrap().push(stage == Stage::Started),
        });
        let options = RunOptions { on_progress: Some(on_progress), ..RunOptions::default() };
        assert_eq!(run_hooked(&Workdir::new(&[]), hook, options).unwrap().run.failures.len(), failures);
        assert_eq!(*stages.lock().unwrap(), [true, true, true, false, true, false], "true is a start, false an end");
    }
}

#[test]
fn a_stopped_run_records_no_failure_and_goes_on_later() {
    let (workdir, stop) = (Workdir::new(&[]), Arc::new(AtomicBool::new(false)));
    let user = stop.clone();
    let endless: Hook = Arc::new(move |context| {
        user.store(true, SeqCst);
        wait_until(1, || context.proceed().is_err());
        context.proceed()
    });
    let stopped = run_hooked(&workdir, endless, RunOptions { stop, ..RunOptions::default() });
    assert_says(&stopped.err().unwrap().to_string(), &["stopped"]);
    assert!(workdir.files("out/trials").is_empty());
    assert_eq!(run_hooked(&workdir, Arc::new(|_| Ok(())), RunOptions::default()).unwrap().run.trials.len(), 2);
}
