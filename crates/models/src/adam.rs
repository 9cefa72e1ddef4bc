//! AdamW (Loshchilov and Hutter, arXiv:1711.05101) over one flat buffer, with state that can be saved.
//!
//! `m = β₁m + (1-β₁)g`, `v = β₂v + (1-β₂)g²`, `w = w(1 - rate·decay) - rate · m̂ / (√v̂ + ε)`.
//! On a GPU that is a handful of operations on the whole buffer. On the CPU it is one pass over memory,
//! which also writes the bf16 copy that the layers multiply with.

use kinless_core::Result;
use tch::{Device, Kind, Tensor};

use crate::weights::{Named, Weights, restore};

const EPSILON: f32 = 1e-8;
/// Moments below this are zeroed: they would decay into subnormal numbers, which are slow on many CPUs.
const TINY: f32 = 1e-30;

/// One optimiser's settings.
#[derive(Debug, Clone, Copy)]
pub struct AdamSettings {
    /// The learning rate at the start of training.
    pub rate: f64,
    /// The decay of the first and second moments.
    pub betas: (f64, f64),
    /// Decoupled weight decay.
    pub weight_decay: f64,
}

pub(crate) struct Adam {
    settings: AdamSettings,
    weights: Weights,
    /// Every trained value, in f32. The f32 weights are views of it.
    master: Tensor,
    /// `master` in bf16. The bf16 weights are views of it.
    mirror: Tensor,
    first: Tensor,
    second: Tensor,
}

/// The scalars of one step, bias corrections folded in.
#[derive(Clone, Copy)]
struct Factors {
    betas: (f32, f32),
    keep: f32,
    rate: f32,
    epsilon: f32,
}

impl Adam {
    /// Moves the weights into the flat buffers. The layers' handles follow.
    pub(crate) fn new(mut weights: Weights, settings: AdamSettings) -> Self {
        let master = flatten(weights.trained.iter().map(|(_, weight)| weight));
        let mirror = master.to_kind(Kind::BFloat16);
        let mut offset = 0;
        for (_, weight) in &mut weights.trained {
            let home = if weight.kind() == Kind::Float { &master } else { &mirror };
            weight.set_data(&home.narrow(0, offset, weight.numel() as i64).view_as(weight));
            let _ = weight.set_requires_grad(true);
            offset += weight.numel() as i64;
        }
        Self { settings, weights, first: master.zeros_like(), second: master.zeros_like(), master, mirror }
    }

    /// The tensors to differentiate by, in the order that [`Adam::step`] takes their gradients.
    pub(crate) fn trained(&self) -> impl Iterator<Item = &Tensor> {
        self.weights.trained.iter().map(|(_, weight)| weight)
    }

    /// Takes the `step`th step, counted from 1, at `scale` times the starting rate.
    pub(crate) fn step(&mut self, gradients: &[Tensor], step: usize, scale: f64) {
        let factors = self.factors(step, scale);
        if self.master.device() == Device::Cpu {
            self.step_fused(gradients, factors);
        } else {
            self.step_tensors(gradients, factors);
        }
    }

    fn factors(&self, step: usize, scale: f64) -> Factors {
        let AdamSettings { rate, betas, weight_decay } = self.settings;
        let (first, second) = (1.0 - betas.0.powf(step as f64), (1.0 - betas.1.powf(step as f64)).sqrt());
        Factors {
            betas: (betas.0 as f32, betas.1 as f32),
            keep: (1.0 - rate * scale * weight_decay) as f32,
            rate: (rate * scale * second / first) as f32,
            epsilon: EPSILON * second as f32,
        }
    }

    fn step_tensors(&mut self, gradients: &[Tensor], Factors { betas, keep, rate, epsilon }: Factors) {
        let gradient = flatten(gradients.iter());
        let _ = self.first.lerp_(&gradient, f64::from(1.0 - betas.0));
        let _ = self.second.lerp_(&gradient.square(), f64::from(1.0 - betas.1));
        self.master *= f64::from(keep);
        let _ = self.master.addcdiv_(&(&self.first * f64::from(-rate)), &(self.second.sqrt() + f64::from(epsilon)));
        self.mirror.copy_(&self.master);
    }

    fn step_fused(&mut self, gradients: &[Tensor], factors: Factors) {
        let mut offset = 0;
        for (gradient, weight) in gradients.iter().zip(self.trained()) {
            let (gradient, count) = (gradient.contiguous(), weight.numel());
            assert!((gradient.numel(), gradient.kind(), gradient.device()) == (count, weight.kind(), Device::Cpu));
            // SAFETY: the four buffers are distinct, contiguous CPU tensors of the element types named here, which
            // `self` owns and no other thread uses; the weights tile them. The assertion covers the gradient.
            unsafe {
                let state = [&self.master, &self.first, &self.second].map(|buffer| slice::<f32>(buffer, offset, count));
                if gradient.kind() == Kind::Float {
                    // Nothing reads the mirror of an f32 weight.
                    update(state, &mut vec![(); count], slice(&gradient, 0, count), |value: f32| value, drop, factors);
                } else {
                    update(
                        state,
                        slice(&self.mirror, offset, count),
                        slice(&gradient, 0, count),
                        widen,
                        narrow,
                        factors,
                    );
                }
            }
            offset += count;
        }
    }

    /// The weights in f32, and the buffers.
    pub(crate) fn weights(&self) -> Named {
        let sizes: Vec<i64> = self.trained().map(|weight| weight.numel() as i64).collect();
        let exact = self.master.split_with_sizes(sizes, 0);
        let mut named = self.weights.named();
        named.extend(
            self.weights
                .trained
                .iter()
                .zip(exact)
                .map(|((name, weight), values)| (name.clone(), values.view_as(weight))),
        );
        named
    }

    /// Takes up what [`Adam::state`] gave.
    pub(crate) fn restore(&mut self, prefix: usize, saved: &Named) -> Result<()> {
        restore(self.state(prefix), saved)?;
        self.mirror.copy_(&self.master);
        Ok(())
    }

    /// Everything that a step changes, but for the mirror.
    pub(crate) fn state(&self, prefix: usize) -> Named {
        let flat = [("master", &self.master), ("first", &self.first), ("second", &self.second)];
        let buffers = self.weights.buffers.iter().map(|(name, buffer)| (name.as_str(), buffer));
        flat.into_iter()
            .chain(buffers)
            .map(|(name, tensor)| (format!("{prefix}.{name}"), tensor.shallow_clone()))
            .collect()
    }
}

fn flatten<'a>(tensors: impl Iterator<Item = &'a Tensor>) -> Tensor {
    Tensor::cat(&tensors.map(|tensor| tensor.reshape(-1).to_kind(Kind::Float)).collect::<Vec<_>>(), 0)
}

/// # Safety
/// `tensor` is a contiguous CPU tensor of at least `offset + count` values of `T` that nothing else touches meanwhile.
unsafe fn slice<'a, T>(tensor: &Tensor, offset: usize, count: usize) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts_mut(tensor.data_ptr().cast::<T>().add(offset), count) }
}

fn widen(bf16: u16) -> f32 {
    f32::from_bits(u32::from(bf16) << 16)
}

/// bf16 is the upper half of an f32, rounded to nearest even.
fn narrow(value: f32) -> u16 {
    let bits = value.to_bits();
    (bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16) as u16
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
fn update<G: Copy, M, W: Fn(G) -> f32, N: Fn(f32) -> M>(
    state: [&mut [f32]; 3],
    mirror: &mut [M],
    gradient: &[G],
    widen: W,
    narrow: N,
    factors: Factors,
) {
    let Factors { betas, keep, rate, epsilon } = factors;
    let [master, first, second] = state;
    for ((((weight, first), second), mirror), &gradient) in
        master.iter_mut().zip(first).zip(second).zip(mirror).zip(gradient)
    {
        let gradient = widen(gradient);
        let m = *first + (gradient - *first) * (1.0 - betas.0);
        let v = *second + (gradient * gradient - *second) * (1.0 - betas.1);
        *first = if m.abs() < TINY { 0.0 } else { m };
        *second = if v < TINY { 0.0 } else { v };
        *weight = *weight * keep - rate * m / (v.sqrt() + epsilon);
        *mirror = narrow(*weight);
    }
}

#[cfg(test)]
mod tests {
    use kinless_core::Seed;
    use tch::nn::{self, OptimizerConfig};

    use super::*;
    use crate::Init;

    const SETTINGS: AdamSettings = AdamSettings { rate: 0.01, betas: (0.9, 0.999), weight_decay: 0.1 };

    #[test]
    fn both_paths_follow_libtorchs_adamw() {
        let start = Tensor::linspace(-1, 1, 100, (Kind::Float, Device::Cpu));
        let loss = |weight: &Tensor| ((weight - &start).sin() * 3.0).square().sum(Kind::Float);
        let store = nn::VarStore::new(Device::Cpu);
        let reference = store.root().var("w", &[100], nn::Init::Const(0.5));
        let mut libtorch = nn::AdamW::default().wd(SETTINGS.weight_decay).build(&store, SETTINGS.rate).unwrap();
        (0..20).for_each(|_| libtorch.backward_step(&loss(&reference)));

        for path in [Adam::step_fused, Adam::step_tensors] {
            let mut weights = Weights::new(Device::Cpu, Kind::Float, Seed(0));
            let weight = weights.weight("w", &[100], Init::Constant(0.5));
            let mut adam = Adam::new(weights, SETTINGS);
            for step in 1..=20 {
                let factors = adam.factors(step, 1.0);
                path(&mut adam, &Tensor::run_backward(&[loss(&weight)], &[&weight], false, false), factors);
            }
            assert!(weight.allclose(&reference, 1e-5, 1e-5, false));

            let mut weights = Weights::new(Device::Cpu, Kind::BFloat16, Seed(0));
            let narrow = weights.weight("w", &[100], Init::Constant(0.5));
            let mut adam = Adam::new(weights, SETTINGS);
            let factors = adam.factors(1, 1.0);
            path(&mut adam, &[start.to_kind(Kind::BFloat16)], factors);
            assert!(adam.master.allclose(&(0.5 * 0.999 - start.sign() * 0.01), 1e-4, 0.0, false));
            assert!(narrow.equal(&adam.master.to_kind(Kind::BFloat16)));
        }
    }
}
