//! The few largest of many, without sorting them all.

/// The `most` items with the largest sizes, largest first. Of equal ones the earlier comes first.
pub(super) fn largest<T>(items: impl Iterator<Item = (T, f32)>, most: usize) -> Vec<(T, f32)> {
    let mut kept: Vec<(T, f32)> = Vec::new();
    for item in items {
        if kept.len() < most || kept.last().is_some_and(|least| item.1 > least.1) {
            kept.insert(kept.partition_point(|it| it.1 >= item.1), item);
            kept.truncate(most);
        }
    }
    kept
}

#[test]
fn ties_go_to_the_earlier() {
    let places = |most| largest([1., 5., 3., 5., 3.].into_iter().enumerate(), most).into_iter().map(|it| it.0);
    assert!(places(0).count() == 0 && places(3).eq([1, 3, 2]) && places(9).eq([1, 3, 2, 4, 0]));
}
