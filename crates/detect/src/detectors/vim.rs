//! ViM: what lies outside the embedding's principal subspace becomes the logit of a virtual, unknown class.
//!
//! `novelty = α · ‖residual‖ - ln Σ exp(logit)`. The subspace is fitted about the origin `-W⁺ · b`, where the head
//! gives zeros, and `α` makes the mean virtual logit of the training rows as large as their mean top logit.
//!
//! Wang et al. 2022, arXiv:2203.10807.

use kinless_core::{Component, Detector, Error, Head, Known, Need, Outputs, Result, Scorer, argmax};
use ndarray::{Array1, Array2, ArrayView2, s};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::{covariance, dot, eigen, map_products, map_rows};
use crate::logits::energy;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Vim {
    /// The size of the principal subspace. The default is a quarter of the embedding's width.
    dimensions: Option<usize>,
}

impl Component for Vim {
    const NAME: &str = "vim";
    const SUMMARY: &str = "Energy plus the distance from the embedding's principal subspace";
    const CITATION: &str = "Wang et al. 2022, arXiv:2203.10807";
}

impl Detector for Vim {
    type Fitted = Fitted;

    fn needs(&self) -> Vec<Need> {
        vec![Need::Embedding, Need::Head]
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let train = known.train.outputs;
        let (rows, origin) = (train.embedding()?, origin(train.head()?)?);
        let width = rows.ncols();
        let residual = width.saturating_sub(self.dimensions.unwrap_or(width / 4));
        if residual == 0 {
            return Err(Error::failed(format!("`dimensions` must be below the embedding's width, which is {width}")));
        }
        let (_, directions) = eigen(covariance(rows, |_| origin.view())?)?;
        let basis = directions.slice(s![.., ..residual]).t().to_owned();
        let mut fitted = Fitted { origin, basis, alpha: 1.0 };
        let residuals: f64 = fitted.residuals(rows)?.iter().sum();
        let tops: f64 = train.logits.rows().into_iter().map(|logits| f64::from(logits[argmax(logits)])).sum();
        if residuals > 0.0 {
            // Negative logits must not turn the score around.
            fitted.alpha = tops.abs() / residuals;
        }
        Ok(fitted)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    #[serde(with = "crate::packed")]
    origin: Array1<f64>,
    /// `[width - dimensions, width]`: the directions of least variance.
    #[serde(with = "crate::packed")]
    basis: Array2<f64>,
    alpha: f64,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let residuals = self.residuals(outputs.embedding()?)?;
        Ok(map_rows(outputs.logits.view(), |row, logits| self.alpha * residuals[row] + energy(logits, 1.0)))
    }
}

impl Fitted {
    fn residuals(&self, rows: ArrayView2<f32>) -> Result<Vec<f64>> {
        let centre = |row: &mut [f64]| row.iter_mut().zip(&self.origin).for_each(|(value, origin)| *value -= origin);
        map_products(rows, centre, self.basis.view(), |residual| dot(residual, residual).sqrt())
    }
}

/// `-W⁺ · b`, with `W⁺ = Wᵀ · (W · Wᵀ)⁺`.
fn origin(head: &Head) -> Result<Array1<f64>> {
    let weight = head.weight.mapv(f64::from);
    let (values, vectors) = eigen(weight.dot(&weight.t()))?;
    let negligible = 1e-12 * values.sum();
    let inverse = values.mapv(|value| if value > negligible { value.recip() } else { 0.0 });
    Ok(-weight.t().dot(&vectors.dot(&(inverse * vectors.t().dot(&head.bias.mapv(f64::from))))))
}
