//! Linear algebra and neighbour search, without LibTorch.
//!
//! Sums are in f64, and no result depends on the number of threads.

mod covariance;
mod means;
mod neighbours;
mod principal;
mod quantile;
mod rows;
mod vectors;

pub use covariance::{covariance, whitening};
pub use means::{distances_to_means, mean, means, rows_by_family};
pub use neighbours::{Metric, Neighbour, Neighbours};
pub use principal::{eigen, principal_components};
pub use quantile::quantile;
pub use rows::{map_products, map_rows, same_size};
pub use vectors::{absolute_sum, distance, dot, squared_distance, unit_rows};
