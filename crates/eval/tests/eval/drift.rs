use kinless_core::Truth::{Known, Unknown};
use kinless_core::record::Window;
use kinless_eval::Drift;

use crate::{assert_near, predictions};

#[test]
fn the_drop_and_the_area_follow_a_hand_calculation() {
    let pair = |first, second| [(Known(0), first, 0.0), (Known(1), second, 0.0)];
    let rows = [&pair(0, 1)[..], &pair(0, 1), &pair(0, 0), &[(Unknown(2), 0, 0.0)], &pair(1, 0)].concat();
    let windows = [(0, vec![0, 1]), (1, vec![2, 3]), (2, vec![4, 5]), (3, vec![6]), (5, vec![7, 8])];
    let windows = windows.map(|(step, rows)| Window { name: String::new(), step, rows });
    let predictions = predictions(&rows, 1.0);
    let drift = Drift::of(&predictions, &windows);
    // Later, family 0 has 2 right of 3, named 4 times; family 1 has 1 right of 3, named twice.
    let after = 100.0 * (4.0 / 7.0 + 2.0 / 5.0) / 2.0;
    assert_near(drift.f1_before, 100.0);
    assert_near(drift.f1_after, after);
    assert_near(drift.f1_drop, 100.0 - after);
    // The curve is 100, 33.3 and 0 at steps 1, 2 and 5. Step 3 has no known sample.
    assert_near(drift.f1_area, (200.0 / 3.0 + 3.0 * 50.0 / 3.0) / 4.0);
    assert_eq!(
        Drift::of(&predictions, &windows[2..3]).values().map(|it| it.map(f64::round)),
        [None, Some(33.0), None, Some(33.0)]
    );
    assert_eq!(Drift::of(&predictions, &[]), Drift::default());
}
