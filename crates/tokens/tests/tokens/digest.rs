use kinless_core::{TokenSet, Verdict};
use kinless_tokens::{Digest, DigestKind};

use crate::{fit, inputs, logits};

/// A digest whose last buckets are `end`.
fn tlsh(end: &str) -> TokenSet {
    TokenSet::new([format!("tlsh T1{end:0>70}")])
}

#[test]
fn tlsh_names_the_family_of_the_nearest_digest() {
    let model =
        fit(&Digest::default(), vec![(0, tlsh("FF")), (1, tlsh("05")), (0, tlsh("03")), (1, TokenSet::default())]);
    // Buckets that differ by 1 cost 1 each, and by 3 they cost 6.
    assert_eq!(logits(&*model, &tlsh("00")), [-6.0 / 20.0, -2.0 / 20.0]);
    assert_eq!(model.nearest(&inputs([tlsh("00")]), 2).unwrap().unwrap(), [[(1, 0.002), (2, 0.006)]]);
    assert_eq!(model.outputs(&inputs([TokenSet::default()]), &[]).unwrap().answers(), [None]);
}

#[test]
fn an_import_hash_is_a_vote_of_its_files_and_a_new_one_gets_no_answer() {
    let hash = |digest: &str| TokenSet::new([format!("imphash {digest}")]);
    let rows = vec![(0, hash("a")), (1, hash("a")), (1, hash("a")), (0, hash("b")), (0, TokenSet::default())];
    let model = fit(&Digest { digest: DigestKind::Imphash }, rows);
    let samples = inputs([hash("a"), hash("b"), hash("c"), TokenSet::default()]);
    assert_eq!(model.outputs(&samples, &[]).unwrap().answers(), [Some(1), Some(0), None, None]);
    let judged = [(1, Verdict::Known), (0, Verdict::Known), (0, Verdict::Unknown), (0, Verdict::Unknown)];
    let clues = model.explain(&samples, &judged, 3).unwrap().unwrap().concat();
    let expected = [
        r#"shares "imphash a" (family 2 of 2, others 1 of 3)"#,
        r#"shares "imphash b" (family 1 of 3, others 0 of 2)"#,
        r#"new "imphash c""#,
    ];
    assert_eq!(Vec::from_iter(clues.iter().map(ToString::to_string)), expected);
}
