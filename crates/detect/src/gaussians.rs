//! Gaussians that share one covariance, for Mahalanobis distances.

use std::sync::Arc;

use kinless_core::{Algebra, Context, Family, Result, ensure};
use ndarray::{Array2, ArrayView2, Axis, concatenate};
use serde::{Deserialize, Serialize};

use crate::linear::{covariance, dot, map_products, means, rows_by_family, same_size, squared_distance, whitening};

/// Sparse features and dead units make a covariance singular. This share of the mean variance is added by default.
pub(crate) const SHRINKAGE: f64 = 1e-6;

pub(crate) fn check_shrinkage(shrinkage: f64) -> Result<()> {
    ensure((1e-9..=1e3).contains(&shrinkage), "shrinkage", "from 1e-9 to 1000")
}

/// `shrinkage` times the mean variance, or `shrinkage` itself when nothing varies.
pub(crate) fn ridge(shrinkage: f64, variance: f64) -> f64 {
    shrinkage * if variance > 0.0 { variance } else { 1.0 }
}

/// Each family's mean, and the covariance of all rows about their own family's mean.
#[derive(Debug, Clone)]
pub struct Spread {
    /// `[families, width]`.
    pub means: Array2<f64>,
    /// `[width, width]`.
    pub covariance: Array2<f64>,
}

impl Spread {
    /// Measures `rows`, which is `[labels.len(), width]`.
    pub fn within(rows: ArrayView2<f32>, labels: &[Family], families: usize) -> Result<Self> {
        let means = means(rows, &rows_by_family(labels, families));
        let covariance = covariance(rows, |row| means.row(labels[row] as usize))?;
        Ok(Self { means, covariance })
    }

    /// Measures `rows` as one family.
    pub fn overall(rows: ArrayView2<f32>) -> Result<Self> {
        Self::within(rows, &vec![0; rows.nrows()], 1)
    }

    /// The mean variance of a column.
    pub fn variance(&self) -> f64 {
        self.covariance.diag().mean().unwrap_or(0.0)
    }

    /// The Gaussians, with `ridge`, which is above 0, added to every variance.
    pub fn gaussians(&self, ridge: f64) -> Gaussians {
        let whitening = whitening(self.covariance.view(), ridge);
        let centres = self.means.dot(&whitening.t()).as_standard_layout().into_owned();
        Gaussians { centres, whitening, algebra: None }
    }
}

/// One Gaussian per family, all with the same covariance.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Gaussians {
    /// `[width, width]`. It turns Mahalanobis distances into Euclidean ones, so one product serves every family.
    #[serde(with = "crate::packed")]
    whitening: Array2<f64>,
    /// `[families, width]`: the means, whitened.
    #[serde(with = "crate::packed")]
    centres: Array2<f64>,
    #[serde(skip)]
    algebra: Option<Arc<dyn Algebra>>,
}

impl Gaussians {
    /// Measures distances on the context's device, if it has one. A saved copy measures them on the CPU.
    pub fn on(self, context: &dyn Context) -> Self {
        Self { algebra: context.algebra(), ..self }
    }

    /// Each row's squared Mahalanobis distance to the nearest mean.
    pub fn nearest(&self, rows: ArrayView2<f32>) -> Result<Vec<f64>> {
        same_size("columns", self.centres.ncols(), self.whitening.nrows())?;
        same_size("columns", self.whitening.ncols(), rows.ncols())?;
        if let Some(algebra) = &self.algebra {
            return algebra.nearest_centre(rows, self.whitening.view(), self.centres.view());
        }
        let centres: Vec<&[f64]> = self.centres.rows().into_iter().filter_map(|row| row.to_slice()).collect();
        let halves: Vec<f64> = centres.iter().map(|centre| dot(centre, centre) / 2.0).collect();
        // One product whitens a row and multiplies it with every centre, which tells the nearest.
        let both = concatenate![Axis(0), self.whitening, self.centres.dot(&self.whitening)];
        let nearest = |products: &[f64]| {
            let (white, products) = products.split_at(self.whitening.nrows());
            let costs = halves.iter().zip(products).map(|(half, product)| half - product).zip(&centres);
            costs
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map_or(f64::INFINITY, |(_, centre)| squared_distance(white, centre))
        };
        map_products(rows, |_| (), both.view(), nearest)
    }

    /// The logarithm of the density at a mean.
    pub fn log_peak(&self) -> f64 {
        self.whitening.diag().iter().map(|factor| factor.ln() - 0.5 * std::f64::consts::TAU.ln()).sum()
    }
}
