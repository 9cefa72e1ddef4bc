//! All that changes in a training, and the step that changes it.

use kinless_core::{Archive, Error, Result};
use tch::Tensor;

use crate::adam::Adam;
use crate::frozen::NAME;
use crate::neural::Recipe;
use crate::weights::{Named, from_safetensors, to_safetensors};
use crate::{AdamSettings, Batch, Loss, Net, Noise, Setup, Step, Weights, pretrained};

pub(crate) struct Learner {
    pub(crate) net: Net,
    pub(crate) loss: Box<dyn Loss>,
    /// The classifier's first.
    pub(crate) optimisers: Vec<Adam>,
    /// Each term's mean in each epoch so far.
    pub(crate) curves: Vec<(String, Vec<f32>)>,
}

impl Learner {
    /// `inputs` is as in [`Setup`].
    pub(crate) fn new(recipe: &Recipe, inputs: &Tensor, families: i64, mut weights: Weights) -> Result<Self> {
        let network = &*recipe.network;
        let net = Net::new(network, &mut weights, NAME, inputs.size()[1], families);
        if let Some(file) = network.pretrained() {
            pretrained::load(file, NAME, &weights.named())?;
        }
        let embedding = net.body.width();
        let mut setup = Setup { inputs, families, embedding, weights: &mut weights, apart: None };
        let loss = recipe.objective.start(&mut setup);
        let others = setup.apart;
        let adam = AdamSettings {
            rate: recipe.settings.rate,
            betas: (0.9, 0.999),
            weight_decay: recipe.settings.weight_decay,
        };
        let optimisers =
            std::iter::once((weights, adam)).chain(others).map(|(weights, adam)| Adam::new(weights, adam)).collect();
        Ok(Self { net, loss, optimisers, curves: Vec::new() })
    }

    /// The losses of a batch, and every optimiser's gradients in turn. A weight that plays no part gets zeros.
    pub(crate) fn gradients(&self, batch: &Batch, noise: &mut Noise) -> (Step, Vec<Tensor>) {
        let step = self.loss.step(&self.net, batch, noise);
        let weights: Vec<&Tensor> = self.optimisers.iter().flat_map(Adam::trained).collect();
        let gradients = Tensor::run_backward(&[&step.loss], &weights, false, false).into_iter().zip(weights);
        (
            step,
            gradients
                .map(|(gradient, weight)| if gradient.defined() { gradient } else { weight.zeros_like() })
                .collect(),
        )
    }

    /// Every gradient is taken before any weight moves. `number` and `scale` are as for [`Adam::step`].
    pub(crate) fn step(&mut self, batch: &Batch, noise: &mut Noise, number: usize, scale: f64) -> Step {
        let (step, gradients) = self.gradients(batch, noise);
        let mut rest = gradients.as_slice();
        for optimiser in &mut self.optimisers {
            let own;
            (own, rest) = rest.split_at(optimiser.trained().count());
            optimiser.step(own, number, scale);
        }
        step
    }

    /// Ends an epoch.
    pub(crate) fn record(&mut self, means: &[(&str, f32)]) -> Result<()> {
        if let Some((name, mean)) = means.iter().find(|(_, mean)| !mean.is_finite()) {
            let epoch = self.epochs_done() + 1;
            return Err(Error::failed(format!("the {name} loss became {mean} in epoch {epoch}; try a lower `rate`")));
        }
        if self.curves.is_empty() {
            self.curves = means.iter().map(|&(name, _)| (name.into(), Vec::new())).collect();
        }
        self.curves.iter_mut().zip(means).for_each(|((_, curve), &(_, mean))| curve.push(mean));
        Ok(())
    }

    pub(crate) fn epochs_done(&self) -> usize {
        self.curves.first().map_or(0, |(_, curve)| curve.len())
    }

    pub(crate) fn checkpoint(&self) -> Result<Archive> {
        let state: Named = self.optimisers.iter().enumerate().flat_map(|(index, it)| it.state(index)).collect();
        Archive::default().with_bytes("state.safetensors", to_safetensors(&state)?).with("curves", &self.curves)
    }

    pub(crate) fn restore(&mut self, checkpoint: &Archive) -> Result<()> {
        self.curves = checkpoint.get("curves")?;
        let saved = from_safetensors(checkpoint.bytes("state.safetensors")?)?;
        self.optimisers.iter_mut().enumerate().try_for_each(|(index, optimiser)| optimiser.restore(index, &saved))
    }
}
