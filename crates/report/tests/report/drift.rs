use kinless_core::record::{Run, Window};

use crate::Files;
use crate::generated::{SMALL, Shape};

/// Three windows of 300 samples. Only `family1` is ever misnamed: as `family2`, in the last window.
pub fn ageing() -> Run {
    let mut run = Shape { unknown: &[1], ..SMALL }.run("ageing");
    let window =
        |(step, name): (usize, &str)| Window { name: name.into(), step, rows: (300 * step..).take(300).collect() };
    run.draws[0].windows = ["before", "2013", "2014"].into_iter().enumerate().map(window).collect();
    for detection in run.trials.iter_mut().flat_map(|trial| &mut trial.detections) {
        let named = |row: u32| if row % 9 == 1 && row >= 600 { 2 } else { (row % 9).max(1) };
        detection.predictions.predicted = (0..900).map(named).collect();
    }
    run
}

#[test]
fn the_fall_is_traced_to_its_window_and_family() {
    let files = Files::of(&[ageing()]);
    // In the last window family1 has an F1 of 0 and family2 one of 2/3, so the mean over eight is 83.3.
    // Both later windows together give them 2/3 and 4/5, so 93.3.
    assert!(files.text("drift.", "md").contains("| method0 | detector0 | 100.0 | 93.3 | 6.7 | 91.7 |"));
    assert!(files.text("drift-windows-1", "md").contains("| 2014 | 267 | 33 | 87.6 | 83.3 |"));
    assert_eq!(files.rows("drift-families-1")[0], "| family1 | 66 | 100.0 | 100.0 | 50.0 | 100.0 | 0.0 | family2 |");
    assert!(files.text("drift-f1", "svg").contains("2014"));
    let page = files.text("report", "html");
    assert!(page.contains("<b>100.0%</b> in the training period and <b>93.3%</b> after it"));
}

#[test]
fn a_run_without_windows_shows_no_drift() {
    let runs = [SMALL.run("plain")];
    assert!(!kinless_report::html(&runs).unwrap().contains("How does it age?"));
    assert!(!Files::of(&runs).has("drift"));
}
