//! The neighbour searches and Gaussians through LibTorch, against the detectors' own code.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use kinless::core::{Algebra, AnyDetector, Choice, Context, Known, Observed, Outputs, Seed, Unattended};
use kinless::detect::{Metric, Neighbours};
use kinless::ndarray::Array2;
use rand::RngExt;

/// A context that offers LibTorch on a device, and counts how often it is taken.
struct Through(Option<usize>, AtomicUsize);

impl Context for Through {
    fn algebra(&self) -> Option<Arc<dyn Algebra>> {
        self.1.fetch_add(1, Ordering::Relaxed);
        Some(kinless::models::algebra(self.0))
    }
}

fn agrees_with_our_own_code(cuda: Option<usize>) {
    let (context, mut rng) = (Through(cuda, AtomicUsize::new(0)), Seed(0).rng());
    // Three values make more ties than the device proposes rows, and a thousand make none.
    for (values, offset, scale) in [(3, 0.0, 1.0), (1000, 0.0, 1.0), (1000, 1e7, 1.0), (1000, 0.0, 1e30)] {
        let mut rows =
            |count| Array2::from_shape_fn((count, 3), |_| offset + scale * rng.random_range(0..values) as f32);
        let (rows, queries) = (rows(900), rows(30));
        for metric in [Metric::Euclidean, Metric::Normalised, Metric::InnerProduct] {
            let ours = Neighbours::new(rows.view(), metric);
            let theirs = ours.clone().on(&context);
            for k in [1, 7, 1000] {
                assert!(theirs.nearest(queries.view(), k).unwrap() == ours.nearest(queries.view(), k).unwrap());
            }
        }
    }

    let mut outputs = |rows| {
        let mut values = |width| {
            Array2::from_shape_fn((rows, width), |(row, column)| rng.random::<f32>() + f32::from(row % 4 == column))
        };
        Outputs { logits: values(4), embedding: Some(values(24)), ..Outputs::default() }
    };
    let (train, scored, labels) = (outputs(400), outputs(300), (0..400).map(|row| row % 4).collect::<Vec<_>>());
    let train = Observed { outputs: &train, labels: &labels };
    for (name, tolerance) in
        [("knn", 0.0), ("nnguide", 0.0), ("mahalanobis", 1e-9), ("relative-mahalanobis", 1e-9), ("gmm", 1e-9)]
    {
        let detector = kinless::registry().build::<dyn AnyDetector>(&mut Choice::from(name)).unwrap();
        let scores = |context| {
            let fitted = detector.fit(Known { train, tuning: None, seed: Seed(0), context }).unwrap();
            fitted.checked_novelty(&scored).unwrap()
        };
        context.1.store(0, Ordering::Relaxed);
        let furthest = scores(&context).iter().zip(scores(&Unattended)).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        assert!(furthest <= tolerance, "{name} is off by {furthest}");
        assert!(context.1.load(Ordering::Relaxed) > 0, "{name} did not ask for the device");
    }
}

#[test]
fn libtorch_on_the_cpu_finds_the_same_neighbours_and_distances() {
    agrees_with_our_own_code(None);
}

#[test]
#[ignore = "needs CUDA"]
fn libtorch_on_a_gpu_finds_the_same_neighbours_and_distances() {
    agrees_with_our_own_code(Some(0));
}
