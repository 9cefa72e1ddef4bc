//! What a classifier promises, whatever its network and objective.

use std::collections::BTreeMap;
use std::sync::Mutex;

use kinless::core::{
    AnyDetector, Archive, Classifier, Context, Known, Model, Need, Observed, Outputs, Result, Seed, Unattended,
};
use kinless::ndarray::{Array2, ArrayView2};

use super::rows::Rows;

const NEEDS: [Need; 7] =
    [Need::Inputs, Need::Embedding, Need::Leaves, Need::Head, Need::Probe, Need::Dropout, Need::Distances];
/// A training on a GPU sums in no fixed order. On the CPU, every bit must agree.
const CUDA_TOLERANCE: f32 = 0.02;

/// Keeps every checkpoint, and resumes from the first ones of an earlier training.
#[derive(Default)]
struct Recorder {
    cuda: Option<usize>,
    saved: Mutex<BTreeMap<u64, Vec<Archive>>>,
    earlier: BTreeMap<u64, Vec<Archive>>,
}

impl Context for Recorder {
    fn cuda(&self) -> Option<usize> {
        self.cuda
    }

    fn checkpoint(&self, seed: Seed, state: &dyn Fn() -> Result<Archive>) -> Result<()> {
        let state = state()?;
        self.saved.lock().unwrap().entry(seed.0).or_default().push(state);
        Ok(())
    }

    fn resume(&self, seed: Seed) -> Option<Archive> {
        self.earlier.get(&seed.0).map(|all| all[0].clone())
    }
}

pub fn check(classifier: &dyn Classifier, rows: &Rows, cuda: Option<usize>, learns: bool) {
    classifier.views_among(&rows.schemas()).and(classifier.accepts(true)).unwrap();
    let tolerance = if cuda.is_some() { CUDA_TOLERANCE } else { 0.0 };
    let on_device = || Recorder { cuda, ..Recorder::default() };
    let fit = |threads, context: &Recorder| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| classifier.fit(rows.training(classifier.uses_validation(), context))).unwrap()
    };
    let outputs = |model: &dyn Model| model.outputs(&rows.test.inputs, &NEEDS).unwrap();

    let first = on_device();
    let model = fit(1, &first);
    let (expected, saved, count) = (outputs(&*model), model.save().unwrap(), rows.test.labels.len());
    assert_eq!(expected.logits.dim(), (count, 3));
    assert_offers(classifier, &expected);
    let right = expected.predicted().iter().zip(&rows.test.labels).filter(|(a, b)| a == b).count();
    assert!(!learns || right * 3 > count * 2, "it names only {right} of {count} easy rows");
    let assert_same = |model: &dyn Model, what| {
        assert_close(&outputs(model), &expected, tolerance, what);
        assert!(cuda.is_some() || model.save().unwrap() == saved, "{what} changes what is saved");
    };

    assert_same(&*fit(3, &on_device()), "fitting again, on other threads");
    assert_same(&*classifier.load(&saved, &on_device()).unwrap(), "saving and loading");
    if cuda.is_some() {
        assert_close(
            &outputs(&*classifier.load(&saved, &Unattended).unwrap()),
            &expected,
            tolerance,
            "loading on the CPU",
        );
    }
    for picked in [vec![count - 1], (0..count).rev().chain([3]).collect()] {
        let again = model.outputs(&rows.test.inputs.select(&picked), &NEEDS).unwrap();
        assert_close(&again, &expected.select(&picked), 0.0, "the batch");
    }
    let bare = model.outputs(&rows.test.inputs, &[]).unwrap();
    assert!(close(bare.logits.view(), expected.logits.view(), tolerance), "what is asked for changes the logits");
    assert!(classifier.fingerprints(&rows.test.inputs).is_none_or(|hashes| hashes.len() == count));

    let earlier = first.saved.into_inner().unwrap();
    if !earlier.is_empty() {
        let resumed = Recorder { earlier, ..on_device() };
        assert_same(&*fit(1, &resumed), "resuming from a checkpoint");
        let steps = |saved: &BTreeMap<_, Vec<_>>| saved.values().map(Vec::len).sum::<usize>();
        assert!(
            steps(&resumed.saved.lock().unwrap()) < steps(&resumed.earlier),
            "it starts again in place of resuming"
        );
    }
}

/// A detector on a real classifier, where [`kinless::detect::contract`] has only a stand-in.
pub fn check_detector(host: &dyn Classifier, detector: &dyn AnyDetector, rows: &Rows, cuda: Option<usize>) {
    let model = host.fit(rows.training(host.uses_validation(), &Recorder { cuda, ..Recorder::default() })).unwrap();
    let outputs = |inputs| model.outputs(inputs, &detector.needs()).unwrap();
    let (train, tuning) = (outputs(&rows.train.inputs), outputs(&rows.tuning.inputs));
    let known = Known {
        train: Observed { outputs: &train, labels: &rows.train.labels },
        tuning: detector.uses_validation().then_some(Observed { outputs: &tuning, labels: &rows.tuning.labels }),
        seed: Seed(1),
        context: &Recorder { cuda, ..Recorder::default() },
    };
    let scorer = detector.fit(known).unwrap();
    let scores = scorer.checked_novelty(&outputs(&rows.test.inputs)).unwrap();
    let (loaded, one) = (detector.load(&scorer.save().unwrap()).unwrap(), rows.test.inputs.select(&[5]));
    let alone = loaded.checked_novelty(&outputs(&one)).unwrap()[0];
    let tolerance = if cuda.is_some() { 1e-6 * (1.0 + alone.abs()) } else { 0.0 };
    assert!((alone - scores[5]).abs() <= tolerance, "a loaded detector scores a row alone differently");
}

fn assert_offers(classifier: &dyn Classifier, outputs: &Outputs) {
    assert!(outputs.logits.iter().all(|logit| logit.is_finite()));
    for need in classifier.offers() {
        let kept = match need {
            Need::Inputs => outputs.inputs().unwrap().nrows() == outputs.rows(),
            Need::Embedding => outputs.embedding().unwrap().nrows() == outputs.rows(),
            Need::Leaves => outputs.leaves().unwrap().nrows() == outputs.rows(),
            Need::Distances => outputs.distances().unwrap().len() == outputs.rows(),
            Need::Head => {
                let head = outputs.head().unwrap();
                let logits = outputs.embedding().unwrap().dot(&head.weight.t()) + &head.bias;
                close(logits.view(), outputs.logits.view(), CUDA_TOLERANCE)
            }
            Need::Probe => {
                let (probe, inputs) = (outputs.probe().unwrap(), outputs.inputs().unwrap());
                let gradient = probe.gradient(inputs, 1000.0).unwrap();
                close(probe.logits(inputs, None).unwrap().view(), outputs.logits.view(), CUDA_TOLERANCE)
                    && gradient.dim() == inputs.dim()
                    && gradient.iter().any(|&slope| slope != 0.0)
            }
            Need::Dropout => {
                let sample =
                    |seed| outputs.probe().unwrap().logits(outputs.inputs().unwrap(), Some(Seed(seed))).unwrap();
                sample(1) != sample(2) && close(sample(1).view(), sample(1).view(), 1e-4)
            }
        };
        assert!(kept, "it offers {need}, which its outputs do not bear out");
    }
    let members = classifier.members();
    assert_eq!(members.len(), outputs.members.len());
    members.into_iter().zip(&outputs.members).for_each(|(member, outputs)| assert_offers(member, outputs));
}

fn close(ours: ArrayView2<f32>, theirs: ArrayView2<f32>, tolerance: f32) -> bool {
    ours.dim() == theirs.dim() && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= tolerance * (1.0 + b.abs()))
}

fn assert_close(ours: &Outputs, theirs: &Outputs, tolerance: f32, what: &str) {
    let parts = |it: &Outputs| -> [Array2<f32>; 3] {
        [it.logits.clone(), it.embedding.clone().unwrap_or_default(), it.inputs.clone().unwrap_or_default()]
    };
    let same = parts(ours).iter().zip(parts(theirs)).all(|(ours, theirs)| close(ours.view(), theirs.view(), tolerance));
    assert!(same && ours.leaves == theirs.leaves && ours.distances == theirs.distances, "{what} changes the outputs");
    ours.members.iter().zip(&theirs.members).for_each(|(ours, theirs)| assert_close(ours, theirs, tolerance, what));
}
