//! Runs made of random numbers. Earlier methods and detectors are better.

use std::sync::Arc;

use kinless_core::record::*;
use kinless_core::{Family, Predictions, Seed, Threshold, Truth};
use ndarray::Array2;
use rand::RngExt;
use rand_distr::StandardNormal;

/// Names that would break a careless page, table or file name.
pub const AWKWARD: [&str; 6] = [
    "<img src=x onerror=\"document.title='broken'\">",
    "</script><b>Zeus & 'co'",
    "勒索软件 Вирус",
    "a|b_c *d* [e](f) `g`",
    "50% $x^2$ \\input{x} #1 ~",
    "../../up\n\u{1}--",
];

#[derive(Clone, Copy)]
pub struct Shape {
    pub families: usize,
    /// Unknown families in each draw.
    pub unknown: &'static [usize],
    pub samples: usize,
    pub methods: usize,
    pub detectors: usize,
    pub awkward: bool,
}

pub const SMALL: Shape =
    Shape { families: 9, unknown: &[2; 3], samples: 900, methods: 2, detectors: 3, awkward: false };

pub const SINGLE: Shape = Shape { methods: 1, detectors: 1, ..SMALL };

/// Inboxes that differ in both settings.
pub const INBOXES: [InboxMix; 5] = [
    InboxMix::WHOLE,
    InboxMix { unknown_share: Some(0.125), per_family: None },
    InboxMix { unknown_share: Some(0.02), per_family: None },
    InboxMix { unknown_share: None, per_family: Some(10) },
    InboxMix { unknown_share: None, per_family: Some(1) },
];

impl Shape {
    fn name(self, kind: &str, index: usize) -> String {
        AWKWARD.get(index).filter(|_| self.awkward).map_or(format!("{kind}{index}"), |name| name.to_string())
    }

    pub fn run(self, name: &str) -> Run {
        let families: Arc<[String]> = (0..self.families).map(|index| self.name("family", index)).collect();
        let rows = self.samples / self.families;
        let summary = |name: &String| FamilySummary { name: name.clone(), rows, distinct: rows, ..Default::default() };
        let data = DataSummary {
            checksum: format!("{:x}", self.samples),
            input: "622 features".into(),
            rows: self.samples,
            families: families.iter().map(summary).collect(),
            ..Default::default()
        };
        let mut run = Run { name: name.into(), experiment: format!("# {name}"), data, ..Default::default() };
        let ids: Arc<[String]> = (0..self.samples).map(|row| row.to_string()).collect();
        for (index, &hidden) in self.unknown.iter().enumerate() {
            let order: Vec<Family> =
                (0..self.families).map(|family| ((family + index) % self.families) as Family).collect();
            let (unknown, known) = order.split_at(hidden);
            let names = |part: &[Family]| part.iter().map(|&family| families[family as usize].clone()).collect();
            let truth = |family| if unknown.contains(&family) { Truth::Unknown(family) } else { Truth::Known(family) };
            let truth = (0..self.samples).map(|row| truth((row % self.families) as Family)).collect();
            let rows = Predictions { families: families.clone(), ids: ids.clone(), truth, ..Default::default() };
            let draw = DrawSummary {
                name: format!("draw{index}"),
                checksum: format!("{index}-{hidden}"),
                known: names(known),
                unknown: names(unknown),
                rows: [0, 0, known.len() * self.samples / self.families, hidden * self.samples / self.families, 0],
                ..DrawSummary::default()
            };
            run.trials.extend((0..self.methods).map(|method| self.trial(&draw.name, method, known, &rows)));
            run.draws.push(draw);
        }
        run
    }

    /// The same, where the first method also judged each of `inboxes` together, and got every sample right.
    pub fn with_inboxes(self, name: &str, inboxes: &[InboxMix]) -> Run {
        let mut run = self.run(name);
        for trial in run.trials.iter_mut().step_by(self.methods) {
            for &mix in inboxes {
                let all = &trial.detections[0].predictions;
                let unknown = |row: &usize| matches!(all.truth[*row], Truth::Unknown(_));
                let (mut new, mut rows): (Vec<usize>, Vec<usize>) = (0..self.samples).partition(unknown);
                new.retain(|row| row / self.families < mix.per_family.unwrap_or(usize::MAX));
                new.truncate(
                    mix.unknown_share.map_or(usize::MAX, |share| (rows.len() as f64 * share / (1.0 - share)) as usize),
                );
                rows.extend(new);
                let mut predictions = all.select(&rows);
                let threshold = Threshold { global: 0.5, per_family: Vec::new() };
                predictions.novelty = rows.iter().map(|row| f64::from(u8::from(unknown(row)))).collect();
                predictions.verdicts = predictions.novelty.iter().map(|&score| threshold.verdict(score, 0)).collect();
                let detector = "contrast".into();
                trial.detections.push(Detection {
                    detector,
                    threshold,
                    detect_s: 1.0,
                    together: Some(mix),
                    predictions,
                });
            }
        }
        run
    }

    fn trial(self, draw: &str, method: usize, known: &[Family], rows: &Predictions) -> Trial {
        let mut rng = Seed(0).with(draw).with(method).rng();
        let guess = |truth: &Truth| match *truth {
            Truth::Known(family) if rng.random::<f64>() > 0.02 + 0.02 * method as f64 => family,
            Truth::Unknown(family) if rng.random() => known[family as usize % known.len()],
            _ => known[rng.random_range(0..known.len())],
        };
        let predicted: Arc<[Family]> = rows.truth.iter().map(guess).collect();
        let detection = |detector: usize| {
            let apart = 3.0 / (1.0 + 0.5 * method as f64 + 0.2 * detector as f64);
            // Plain, heavy-tailed and coarsely tied scores.
            let scale = |score: f64| [score, (3.0 * score).exp(), (2.0 * score).round() - 40.0][detector % 3];
            let score = |truth: &Truth| {
                scale(
                    rng.sample::<f64, _>(StandardNormal) + if matches!(truth, Truth::Unknown(_)) { apart } else { 0.0 },
                )
            };
            let novelty: Vec<f64> = rows.truth.iter().map(score).collect();
            let per_family = if method == 1 { vec![Some(scale(1.2)), None, Some(scale(2.0))] } else { Vec::new() };
            let threshold = Threshold { global: scale(1.645), per_family };
            let verdicts =
                novelty.iter().zip(&*predicted).map(|(&score, &family)| threshold.verdict(score, family)).collect();
            let predictions = Predictions { predicted: predicted.clone(), novelty, verdicts, ..rows.clone() };
            Detection {
                detector: self.name("detector", detector),
                threshold,
                detect_s: 0.02,
                together: None,
                predictions,
            }
        };
        let detections = (0..self.detectors).map(detection).collect();

        let picture = |family: usize| Picture {
            caption: self.name("family", family),
            side: 25,
            pixels: (0..625).map(|_| rng.random()).collect(),
        };
        let mut real: Vec<Picture> = (0..24).map(picture).collect();
        let losses = |rate: f32| (0..40).map(|epoch| (-rate * epoch as f32).exp()).collect();
        let curves = vec![(self.name("loss", 0), losses(0.2)), (self.name("loss", 1), losses(0.05))];
        let point = |row: usize| {
            let family = (row % self.families) as f32;
            MapPoint {
                row,
                at: [family.cos(), family.sin()].map(|along| family.sqrt() * along + 0.5 * rng.random::<f32>()),
            }
        };
        Trial {
            draw: draw.into(),
            method: self.name("method", method),
            cost: Cost { train_s: 12.5, predict_us: 40.0, model_mb: Some(1.25), ..Cost::default() },
            twins: Some(0.0),
            abstained: 0.0,
            imported: false,
            diagnostics: Diagnostics { curves, synthetic: real.split_off(12), real },
            map: (0..self.samples.min(1500)).map(point).collect(),
            detections,
        }
    }
}

/// Rows scattered with unit spread around `clusters` centres, row `i` around centre `i % clusters`.
pub fn clusters(rows: usize, columns: usize, clusters: usize) -> Array2<f32> {
    let mut rng = Seed(1).rng();
    let centres = Array2::from_shape_simple_fn((clusters, columns), || rng.sample::<f32, _>(StandardNormal));
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        centres[[row % clusters, column]] + rng.sample::<f32, _>(StandardNormal)
    })
}
