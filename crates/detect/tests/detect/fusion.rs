//! Fusion's sums, and what it refuses.

use kinless_core::{
    AnyDetector, Archive, Choice, Classifier, Context, Known, Model, Need, Observed, Outputs, Reads, Result, Seed,
    Training, Unattended,
};
use ndarray::array;

use crate::{assert_close, build, logits, registry, scores};

#[test]
fn parts_are_standardised_weighted_and_read_their_own_member() {
    let member = logits(array![[100., 0.], [300., 0.], [700., 0.]]);
    let rows = Outputs { members: vec![member], ..logits(array![[1., 0.], [3., 0.], [2., 0.]]) };
    let fusion = "{ kind = 'fusion', parts = ['max-logit', { detector = 'max-logit', member = 0, weight = 2 }] }";
    assert_close(&scores(fusion, &rows.select(&[0, 1]), &[0, 0], &rows), &[3., -3., -10.]);
}

#[test]
fn a_held_out_row_is_scored_by_the_scale_of_the_others() {
    let rows = logits(array![[0., -9.], [-2., -9.], [-7., -9.]]);
    let fusion =
        "{ kind = 'fusion', parts = ['max-logit', { detector = 'max-logit', weight = 10, standardise = false }] }";
    let train = Observed { outputs: &rows, labels: &[0; 3] };
    let mut scorer =
        build(fusion).unwrap().fit(Known { train, tuning: None, seed: Seed(0), context: &Unattended }).unwrap();
    let parts = scorer.parts(&rows).unwrap();
    assert_close(&scorer.standardise(parts.view()), &[-4.5 / 2.5, 20. - 1.5 / 3.5, 70. + 6.]);
    assert_close(&scorer.novelty(&rows.select(&[0])).unwrap(), &[-3. / (26f64 / 3.).sqrt()]);
}

#[test]
fn resolved_settings_build_the_same_fusion() {
    let mut choice =
        Choice("{ kind = 'fusion', parts = ['knn', { detector = 'energy', member = 1 }] }".parse().unwrap());
    registry().build::<dyn AnyDetector>(&mut choice).unwrap();
    assert_eq!(choice.0["parts"][0]["detector"]["k"].as_integer(), Some(50));
    let mut again = choice.clone();
    registry().build::<dyn AnyDetector>(&mut again).unwrap();
    assert_eq!(again, choice);
}

/// A classifier that only says what it and its members offer.
struct Offering(Vec<Need>, Vec<Offering>);

impl Classifier for Offering {
    fn reads(&self) -> Option<Reads> {
        None
    }

    fn offers(&self) -> Vec<Need> {
        self.0.clone()
    }

    fn members(&self) -> Vec<&dyn Classifier> {
        self.1.iter().map(|member| member as _).collect()
    }

    fn fit(&self, _: Training) -> Result<Box<dyn Model>> {
        unreachable!("pairings are checked before training")
    }

    fn load(&self, _: &Archive, _: &dyn Context) -> Result<Box<dyn Model>> {
        unreachable!("pairings are checked before loading")
    }
}

#[test]
fn each_part_is_checked_against_its_member() {
    let ensemble =
        Offering(vec![], vec![Offering(vec![Need::Leaves], vec![]), Offering(vec![Need::Embedding], vec![])]);
    let verdict = |part: &str| build(&format!("{{ kind = 'fusion', parts = ['energy', {part}] }}"))?.accepts(&ensemble);
    verdict("{ detector = 'knn', member = 1 }").unwrap();
    for (part, message) in [
        ("'knn'", "parts.1: this detector needs an embedding"),
        ("{ detector = 'knn', member = 0 }", "parts.1: this detector needs an embedding"),
        ("{ detector = 'knn', member = 2 }", "parts.1.member: must be from 0 to 1"),
        ("{ detector = 'knn', wieght = 2 }", "parts.1.wieght: unknown key `wieght`; did you mean `weight`?"),
        ("{ detector = 'knn', weight = nan }", "parts.1.weight: must be"),
        ("{ detector = { kind = 'knn', k = 0 } }", "parts.1.detector.k: must be"),
    ] {
        let error = verdict(part).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}
