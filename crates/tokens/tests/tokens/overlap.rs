use kinless_core::{Classifier, Clue, Family, Model, Need, Rng, Seed, TokenSet, Unattended, Verdict};
use kinless_tokens::Overlap;
use rand::{RngExt, seq::IndexedRandom};

use crate::{fit, inputs, logits};

fn small(settings: Overlap) -> Box<dyn Model> {
    let rows = [(1, "all bee"), (0, "all ant nest"), (0, "all ant")];
    fit(&settings, rows.map(|(family, text)| (family, TokenSet::of_text(text))).into())
}

fn said(model: &dyn Model, text: &str, verdict: Verdict) -> Vec<String> {
    let clues = model.explain(&inputs([TokenSet::of_text(text)]), &[(0, verdict)], 2).unwrap().unwrap();
    clues[0].iter().map(ToString::to_string).collect()
}

/// Most of a runtime that every third family has, a few of its family's names, and words of its own.
fn program(family: Family, rng: &mut Rng) -> TokenSet {
    let mut tokens: Vec<String> =
        (0..300).map(|_| format!("runtime{}_{}", family % 3, rng.random_range(0..150))).collect();
    tokens.extend((0..15).map(|_| format!("name{family}_{}", rng.random_range(0..30))));
    tokens.extend((0..20).map(|_| format!("word{}", rng.random_range(0..100_000))));
    TokenSet::new(tokens)
}

fn programs(settings: Overlap, rng: &mut Rng) -> Box<dyn Model> {
    fit(&settings, (0..180).map(|row| (row % 9, program(row % 9, rng))).collect())
}

fn novelty(model: &dyn Model, set: &TokenSet) -> f32 {
    -logits(model, set).into_iter().fold(f32::MIN, f32::max)
}

#[test]
fn similarities_follow_the_formula() {
    // The family in which only one row has "all" counts as a half.
    let [all, ant, once, new] = [1.0 / (1.5 * 1.5), 1.0 + (4f64 / 3.0).ln(), 1.0 + 2f64.ln(), 1.0 + 4f64.ln()];
    let similarity = |shared: f64, row: f64| shared / row.powf(2.0 / 3.0) / (all + ant + new).powf(1.0 / 3.0);
    let expected = [
        (2, similarity(all + ant, all + ant)),
        (1, similarity(all + ant, all + ant + once)),
        (0, similarity(all, all + once)),
    ];
    let (model, sample) = (small(Overlap::default()), TokenSet::of_text("all ant other"));
    let nearest = model.nearest(&inputs([sample.clone()]), 5).unwrap().unwrap().concat();
    assert_eq!(nearest.len(), 3);
    for ((row, distance), (place, similarity)) in nearest.into_iter().zip(expected) {
        assert!(row == place && (1.0 - distance - similarity).abs() < 1e-6, "{row} {distance}");
    }
    let logits = logits(&*model, &sample);
    let gap = 2.0 * ((0.01 + expected[0].1) / (0.01 + expected[2].1)).ln();
    assert!((f64::from(logits[0] - logits[1]) - gap).abs() < 1e-5, "{logits:?}");
}

#[test]
fn a_sample_with_few_familiar_tokens_has_less_say_or_none() {
    let (whole, wary) = (small(Overlap::default()), small(Overlap { few: 1, ..Overlap::default() }));
    let two = TokenSet::of_text("all ant other");
    assert_eq!(logits(&*wary, &two)[0], logits(&*whole, &two)[0] / 2.0);
    assert_eq!(logits(&*wary, &TokenSet::of_text("ant other")), [0.0; 2]);
    assert_eq!(said(&*wary, "ant other", Verdict::Known), [""; 0]);
    assert_eq!(wary.nearest(&inputs([TokenSet::of_text("ant other")]), 1).unwrap().unwrap(), [[]]);
    assert!(novelty(&*whole, &TokenSet::default()) > novelty(&*whole, &TokenSet::of_text("all other")));
}

#[test]
fn clues_give_the_counts_in_the_family_and_elsewhere() {
    let model = small(Overlap::default());
    let shared = [r#"shares "ant" (family 2 of 2, others 0 of 1)"#, r#"shares "nest" (family 1 of 2, others 0 of 1)"#];
    assert_eq!(said(&*model, "all ant nest other", Verdict::Known), shared);
    let apart = [r#"lacks "ant" (family 2 of 2)"#, r#"new "wasp""#, r#"new "wasp_sting""#];
    assert_eq!(said(&*model, "all a1b2 wasp wasp_sting", Verdict::Unknown), apart);
}

#[test]
fn of_tokens_that_weigh_the_same_the_legible_ones_are_cited() {
    let own = ["0xant", "nest", "rich 1.1", "rich 1.2", "rich 1.3"];
    let model = fit(&Overlap::default(), vec![(0, TokenSet::new(own)), (1, TokenSet::of_text("bee"))]);
    assert!(said(&*model, "0xant nest", Verdict::Known)[0].starts_with(r#"shares "nest""#));
    let clues = model.explain(&inputs([TokenSet::default()]), &[(0, Verdict::Unknown)], 8).unwrap().unwrap().concat();
    let lacked = ["nest", "0xant", "rich 1.1", "rich 1.2"].map(|token| format!("lacks {token:?} (family 1 of 1)"));
    assert_eq!(Vec::from_iter(clues.iter().map(Clue::to_string)), lacked);
}

#[test]
fn removing_the_cited_tokens_raises_novelty_more_than_removing_as_many_others() {
    let rng = &mut Seed(1).rng();
    let model = programs(Overlap::default(), rng);
    for family in (0..9).cycle().take(27) {
        let sample = program(family, rng);
        let clues = model.explain(&inputs([sample.clone()]), &[(family, Verdict::Known)], 5).unwrap().unwrap().concat();
        let cited = |token: &&str| clues.iter().any(|it| matches!(it, Clue::Shares { token: own, .. } if own == token));
        let (cited, others): (Vec<&str>, Vec<&str>) = sample.iter().partition(cited);
        assert_eq!(cited.len(), 5);
        let without = |gone: &[&str]| novelty(&*model, &TokenSet::new(sample.iter().filter(|it| !gone.contains(it))));
        assert!(without(&cited) > without(&[]));
        for _ in 0..10 {
            assert!(without(&cited) > without(&Vec::from_iter(others.sample(rng, 5).copied())));
        }
    }
}

#[test]
fn a_shared_runtime_does_not_make_a_new_family_known() {
    let rng = &mut Seed(2).rng();
    let model = programs(Overlap { max_rows: 90, ..Overlap::default() }, rng);
    let samples = inputs((0..12).map(|family| program(family, rng)));
    let outputs = model.outputs(&samples, &[]).unwrap();
    assert_eq!(outputs.predicted()[..9], Vec::from_iter(0..9));
    let best: Vec<f32> = outputs.logits.rows().into_iter().map(|row| row.fold(f32::MIN, |a, &b| a.max(b))).collect();
    assert!(best[..9].iter().all(|known| best[9..].iter().all(|new| known > new)), "{best:?}");
}

#[test]
fn samples_of_one_new_family_are_close_in_the_embedding() {
    let model = small(Overlap::default());
    let samples = inputs(["all wasp sting", "all wasp sting paper", "all moth wing"].map(TokenSet::of_text));
    let embedding = model.outputs(&samples, &[Need::Embedding]).unwrap().embedding.unwrap();
    let cosines = embedding.dot(&embedding.row(0));
    assert!((cosines[0] - 1.0).abs() < 1e-6 && cosines[1] > 0.7 && cosines[2] < 0.1, "{cosines}");
}

#[test]
fn weights_are_flat_where_tokens_of_few_families_are_chance() {
    let rng = &mut Seed(3).rng();
    // Each family mostly has its own half of 40 flags. A rare flag is in any sample by chance.
    let mut sample = |family: Family| {
        let usual = |flag: u64| Seed(flag).with(family).rng().random_bool(0.5);
        let mut flags: Vec<u64> = (0..40).filter(|&flag| usual(flag) != rng.random_bool(0.15)).collect();
        flags.extend((0..3).map(|_| rng.random_range(100..1000)));
        TokenSet::new(flags.iter().map(u64::to_string))
    };
    let rows: Vec<_> = (0..600).map(|row| (row % 20, sample(row % 20))).collect();
    let test = inputs((0..100).map(|row| sample(row % 20)));
    let right = |sharpness| {
        let model = fit(&Overlap { sharpness, ..Overlap::default() }, rows.clone());
        model
            .outputs(&test, &[])
            .unwrap()
            .predicted()
            .into_iter()
            .zip(0..)
            .filter(|(family, row)| *family == row % 20)
            .count()
    };
    assert!(right(None) == right(Some(0.0)) && right(None) > 2 * right(Some(2.0)));
}

#[test]
fn a_damaged_index_is_refused_or_still_judges() {
    let saved = small(Overlap::default()).save().unwrap();
    let (bytes, mut refused) = (saved.bytes("index.msgpack").unwrap(), 0);
    for (at, value) in (0..bytes.len()).flat_map(|at| [0, 1, 2, 10, 0x7f].map(|value| (at, value))) {
        let mut damaged = bytes.to_vec();
        damaged[at] = value;
        let Ok(model) = Overlap::default().load(&saved.clone().with_bytes("index.msgpack", damaged), &Unattended)
        else {
            refused += 1;
            continue;
        };
        assert!(logits(&*model, &TokenSet::of_text("all ant bee")).iter().all(|logit| logit.is_finite()));
        for verdict in [Verdict::Known, Verdict::Unknown] {
            assert!(!said(&*model, "all ant bee nest other", verdict).is_empty());
        }
    }
    assert!(refused > bytes.len());
}
