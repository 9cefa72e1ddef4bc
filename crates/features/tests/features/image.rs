//! Squares, resizing and byte plots.

use kinless_features::{byte_plot, resize_grey, square_side};
use rand::RngExt;

use crate::random;

#[test]
fn a_square_is_25_wide_or_just_wide_enough() {
    assert_eq!([0, 1, 622, 625, 626, 676, 677, 2381].map(square_side), [25, 25, 25, 25, 26, 26, 27, 49]);
}

#[test]
fn a_new_pixel_is_the_mean_of_the_area_under_it() {
    // (0 + 90 / 2) / 1.5 and (90 / 2 + 240) / 1.5, in both rows.
    assert_eq!(resize_grey(&[0, 90, 240], 3, 1, 2), [30, 190, 30, 190]);
    assert_eq!(resize_grey(&[0, 90, 240], 1, 3, 2), [30, 30, 190, 190]);
    assert_eq!(resize_grey(&[], 0, 5, 2), [0; 4]);
}

#[test]
fn resizing_equals_magnifying_and_then_averaging_blocks() {
    let mut random = random(2);
    for _ in 0..100 {
        let [width, height, side] = [0; 3].map(|_| random.random_range(1..12_usize));
        let pixels: Vec<u8> = (0..width * height).map(|_| random.random()).collect();
        let block_mean = |index: usize| {
            let (left, top) = (index % side * width, index / side * height);
            let magnified = |at: usize| pixels[(top + at / width) / side * width + (left + at % width) / side];
            ((0..pixels.len()).map(|at| f64::from(magnified(at))).sum::<f64>() / pixels.len() as f64).round() as u8
        };
        assert_eq!(resize_grey(&pixels, width, height, side), (0..side * side).map(block_mean).collect::<Vec<_>>());
    }
}

#[test]
fn a_plot_is_as_wide_as_nataraj_says_for_its_size() {
    for (kilobytes, width) in
        [(9, 32), (10, 64), (30, 128), (60, 256), (100, 384), (200, 512), (500, 768), (1000, 1024)]
    {
        // Only at this width is the left half black and the right half white.
        let bytes: Vec<u8> = (0..kilobytes * 1024 + 7).map(|at| if at % width < width / 2 { 0 } else { 255 }).collect();
        assert_eq!(byte_plot(&bytes, 2), [0, 255, 0, 255], "{kilobytes} KiB");
    }
}

#[test]
fn a_file_shorter_than_a_row_still_has_a_plot() {
    assert_eq!(byte_plot(&[10, 20], 2), [10, 20, 10, 20]);
    assert_eq!(byte_plot(&[], 2), [0; 4]);
}
