//! Results of judging an inbox together.

use kinless_core::Truth;

use crate::generated::{INBOXES, SMALL, Shape};
use crate::{Files, cell};

#[test]
fn they_are_marked_and_never_ranked_with_single_rows() {
    let files = Files::of(&[SMALL.with_inboxes("demo", &INBOXES)]);
    let plain = Files::of(&[SMALL.run("demo")]);
    for name in ["leaderboard.md", "gaps.md", "open-set.md", "roc.svg"] {
        assert_eq!(files.text(name, ""), plain.text(name, ""));
    }
    for name in files.names().filter(|name| !name.ends_with(".pdf")) {
        let text = files.text(name, "").replace("\\allowbreak{}", "");
        assert_eq!(text.matches("contrast").count(), text.matches("contrast (together").count(), "{name}");
    }
    assert!(files.text("report", "html").contains("contrast (together: 12.5% unknown)"));
    assert!(!plain.has("together") && !plain.text("report", "html").contains("inbox together"));
}

#[test]
fn the_gain_is_over_judging_the_same_samples_alone() {
    let run = Shape { unknown: &[2], ..SMALL }.with_inboxes("demo", &INBOXES);
    // With one sample of each new family, the inbox holds rows 0 and 1 and all 700 known ones. Together is perfect.
    let alone = &run.trials[0].detections[0].predictions;
    let known = || (0..900).filter(|&row| matches!(alone.truth[row], Truth::Known(_)));
    let inverted: usize =
        [0, 1].iter().map(|&new| known().filter(|&row| alone.novelty[row] > alone.novelty[new]).count()).sum();
    let files = Files::of(std::slice::from_ref(&run));
    let rows = files.rows("together");
    assert_eq!([2, 3, 4].map(|column| cell(rows[1], column)), ["12.5", "50", "100.0"]);
    assert_eq!([2, 3, 4].map(|column| cell(rows[4], column)), ["0.3", "1", "100.0"]);
    assert!(cell(rows[4], 5).contains(&format!("{:.2}", inverted as f64 / 14.0)), "{}", rows[4]);
    assert!(files.lettering("together-share").contains(&"Unknown samples in the inbox (%)".into()));
    assert!(files.lettering("together-family-size").contains(&"Samples per new family".into()));
}
