//! AdamW (Loshchilov and Hutter, arXiv:1711.05101) over one flat buffer, with state that can be saved.
//!
//! `m = β₁m + (1-β₁)g`, `v = β₂v + (1-β₂)g²`, `w = w(1 - rate·decay) - rate · m̂ / (√v̂ + ε)`.
//! On a GPU that is a handful of operations on the whole buffer. On the CPU it is one pass over memory,
//! which also writes the bf16 copy that the layers multiply with.

use fearless_simd::{Level, dispatch};
use kinless_core::Result;
use tch::{Device, Kind, Tensor};

use crate::weights::{Named, Weights, restore};

const EPSILON: f64 = 1e-8;
/// Moments below this are zeroed: they would decay into subnormal numbers, which are slow on many CPUs.
const TINY: f32 = 1e-30;
/// Each weight starts at a multiple of this many values. cuDNN and cuBLAS read them in aligned vectors.
const ALIGNMENT: i64 = 128;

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
    /// Where each weight starts in the flat buffers, and then their length. Zeros fill the gaps.
    offsets: Vec<i64>,
    /// Every trained value, in f32. The f32 weights are views of it.
    master: Tensor,
    /// The start of `master` in bf16. The bf16 weights come first, and are views of it.
    mirror: Tensor,
    first: Tensor,
    second: Tensor,
    /// Zeros for a gap among the gradients, in bf16 and in f32.
    gaps: [Tensor; 2],
}

impl Adam {
    /// Moves the weights into the flat buffers. The layers' handles follow.
    pub(crate) fn new(mut weights: Weights, settings: AdamSettings) -> Self {
        weights.trained.sort_by_key(|(_, weight)| weight.kind() == Kind::Float);
        let (mut offsets, mut narrow) = (vec![0], 0);
        for (index, (_, weight)) in weights.trained.iter().enumerate() {
            offsets.push(offsets[index] + weight.numel().next_multiple_of(ALIGNMENT as usize) as i64);
            narrow = if weight.kind() == Kind::Float { narrow } else { offsets[index + 1] };
        }
        let zeros = |count: i64, kind| Tensor::zeros(count, (kind, weights.placement.device));
        let [master, first, second] = [(); 3].map(|()| zeros(offsets[offsets.len() - 1], Kind::Float));
        let (mirror, gaps) =
            (zeros(narrow, Kind::BFloat16), [Kind::BFloat16, Kind::Float].map(|it| zeros(ALIGNMENT, it)));
        for ((_, weight), &offset) in weights.trained.iter_mut().zip(&offsets) {
            part(&master, offset, weight).copy_(weight);
            weight.set_data(&part(if weight.kind() == Kind::Float { &master } else { &mirror }, offset, weight));
            let _ = weight.set_requires_grad(true);
        }
        let mut adam = Self { settings, weights, offsets, master, mirror, first, second, gaps };
        adam.refresh_mirror();
        adam
    }

    /// The tensors to differentiate by, in the order that [`Adam::step`] takes their gradients.
    pub(crate) fn trained(&self) -> impl Iterator<Item = &Tensor> {
        self.weights.trained.iter().map(|(_, weight)| weight)
    }

    /// `[keep, slope, floor]` for the `step`th step, counted from 1, at `scale` times the starting rate.
    /// With the bias corrections folded in, the step is `w = w · keep + m / (√v · slope + floor)`.
    fn factors(&self, step: usize, scale: f64) -> [f32; 3] {
        let AdamSettings { rate, betas, weight_decay } = self.settings;
        let (first, second) = (1.0 - betas.0.powf(step as f64), (1.0 - betas.1.powf(step as f64)).sqrt());
        let slope = (first / (rate * scale * second)).min(f32::MAX.into());
        [1.0 - rate * scale * weight_decay, -slope, -slope * EPSILON * second].map(|factor| factor as f32)
    }

    /// Takes the `step`th step, counted from 1, at `scale` times the starting rate.
    pub(crate) fn step(&mut self, gradients: &[Tensor], step: usize, scale: f64) {
        let factors = self.factors(step, scale);
        if self.weights.placement.queued {
            self.step_tensors(gradients, factors.map(f64::from));
        } else {
            self.step_fused(gradients, factors);
        }
    }

    fn step_tensors(&mut self, gradients: &[Tensor], [keep, slope, floor]: [f64; 3]) {
        let (mut gradient, betas) = (self.flatten(gradients), self.settings.betas);
        let _ = self.first.lerp_(&gradient, 1.0 - betas.0);
        let _ = self.second.lerp_(&gradient.square_(), 1.0 - betas.1);
        self.master *= keep;
        let _ = self.master.addcdiv_(&self.first, &(self.second.sqrt() * slope + floor));
        self.refresh_mirror();
    }

    /// The gradients in f32, laid out like `master`.
    fn flatten(&self, gradients: &[Tensor]) -> Tensor {
        let mut parts = [Vec::new(), Vec::new()];
        for (gradient, ends) in gradients.iter().zip(self.offsets.windows(2)) {
            let exact = usize::from(gradient.kind() == Kind::Float);
            let gap = self.gaps[exact].narrow(0, 0, ends[1] - ends[0] - gradient.numel() as i64);
            parts[exact].extend([gradient.reshape(-1)].into_iter().chain((gap.numel() > 0).then_some(gap)));
        }
        let (all, narrow) = (self.master.empty_like(), self.mirror.numel() as i64);
        if narrow > 0 {
            all.narrow(0, 0, narrow).copy_(&Tensor::cat(&parts[0], 0));
        }
        if !parts[1].is_empty() {
            let _ = Tensor::cat_out(&all.slice(0, narrow, None, 1), &parts[1], 0);
        }
        all
    }

    fn refresh_mirror(&mut self) {
        self.mirror.copy_(&self.master.narrow(0, 0, self.mirror.numel() as i64));
    }

    fn step_fused(&mut self, gradients: &[Tensor], factors: [f32; 3]) {
        let blends = [self.settings.betas.0, self.settings.betas.1].map(|beta| (1.0 - beta) as f32);
        for ((gradient, weight), &offset) in gradients.iter().zip(self.trained()).zip(&self.offsets) {
            let (gradient, count, offset) = (gradient.contiguous(), weight.numel(), offset as usize);
            assert!((gradient.numel(), gradient.kind(), gradient.device()) == (count, weight.kind(), Device::Cpu));
            // SAFETY: the four buffers are distinct, contiguous CPU tensors of the element types named here, which
            // `self` owns and no other thread uses; the weights lie within them. The assertion covers the gradient.
            unsafe {
                let state = [&self.master, &self.first, &self.second].map(|buffer| slice::<f32>(buffer, offset, count));
                if gradient.kind() == Kind::Float {
                    // An f32 weight has no mirror.
                    let (mirror, gradient) = (&mut vec![(); count], slice(&gradient, 0, count));
                    dispatch!(Level::new(), _simd => update(state, mirror, gradient, |it: f32| it, drop, blends, factors));
                } else {
                    let (mirror, gradient) = (slice(&self.mirror, offset, count), slice(&gradient, 0, count));
                    dispatch!(Level::new(), _simd => update(state, mirror, gradient, widen, narrow, blends, factors));
                }
            }
        }
    }

    /// The weights in f32, and the buffers.
    pub(crate) fn weights(&self) -> Named {
        let exact = |((name, weight), &offset): (&(String, _), _)| (name.clone(), part(&self.master, offset, weight));
        let mut named = self.weights.named();
        named.extend(self.weights.trained.iter().zip(&self.offsets).map(exact));
        named
    }

    /// Takes up what [`Adam::state`] gave.
    pub(crate) fn restore(&mut self, prefix: usize, saved: &Named) -> Result<()> {
        restore(self.state(prefix), saved)?;
        self.refresh_mirror();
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

/// The view of a flat buffer that starts at `offset` and has the shape of `weight`.
fn part(buffer: &Tensor, offset: i64, weight: &Tensor) -> Tensor {
    buffer.narrow(0, offset, weight.numel() as i64).view_as(weight)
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

#[inline(always)]
fn update<G: Copy, M, W: Fn(G) -> f32, N: Fn(f32) -> M>(
    state: [&mut [f32]; 3],
    mirror: &mut [M],
    gradient: &[G],
    widen: W,
    narrow: N,
    blends: [f32; 2],
    [keep, slope, floor]: [f32; 3],
) {
    let [master, first, second] = state;
    for ((((weight, first), second), mirror), &gradient) in
        master.iter_mut().zip(first).zip(second).zip(mirror).zip(gradient)
    {
        let gradient = widen(gradient);
        let m = *first + (gradient - *first) * blends[0];
        let v = *second + (gradient * gradient - *second) * blends[1];
        *first = if m.abs() < TINY { 0.0 } else { m };
        *second = if v < TINY { 0.0 } else { v };
        *weight = *weight * keep + m / (v.sqrt() * slope + floor);
        *mirror = narrow(*weight);
    }
}

#[cfg(test)]
mod tests {
    use kinless_core::Seed;
    use tch::nn::{self, OptimizerConfig};

    use super::*;
    use crate::Init;
    use crate::device::Placement;

    const SETTINGS: AdamSettings = AdamSettings { rate: 0.01, betas: (0.9, 0.999), weight_decay: 0.1 };

    #[test]
    fn both_paths_follow_libtorchs_adamw() {
        let start = Tensor::linspace(-1, 1, 100, (Kind::Float, Device::Cpu));
        let loss = |weight: &Tensor| ((weight - &start).sin() * 3.0).square().sum(Kind::Float);
        let store = nn::VarStore::new(Device::Cpu);
        let reference = store.root().var("w", &[100], nn::Init::Const(0.5));
        let mut libtorch = nn::AdamW::default().wd(SETTINGS.weight_decay).build(&store, SETTINGS.rate).unwrap();
        (0..20).for_each(|_| libtorch.backward_step(&loss(&reference)));

        for queued in [false, true] {
            let mut weights = Weights::new(Placement { queued, ..Placement::CPU }, Seed(0));
            let weight = weights.weight("w", &[100], Init::Constant(0.5));
            let mut adam = Adam::new(weights, SETTINGS);
            for number in 1..=20 {
                adam.step(&Tensor::run_backward(&[loss(&weight)], &[&weight], false, false), number, 1.0);
            }
            assert!(weight.allclose(&reference, 1e-5, 1e-5, false));

            let mut weights = Weights::new(Placement { queued, kind: Kind::BFloat16, ..Placement::CPU }, Seed(0));
            let exact = weights.exact("e", &[100], Init::Constant(0.5));
            let narrow = weights.weight("w", &[100], Init::Constant(0.5));
            let mut adam = Adam::new(weights, SETTINGS);
            adam.step(&[start.to_kind(Kind::BFloat16), -&start], 1, 1.0);
            assert!(adam.weights()["w"].allclose(&(0.5 * 0.999 - start.sign() * 0.01), 1e-4, 0.0, false));
            assert!(exact.allclose(&(0.5 * 0.999 + start.sign() * 0.01), 1e-4, 0.0, false));
            assert!(narrow.equal(&adam.weights()["w"].to_kind(Kind::BFloat16)));
            assert_eq!((exact.data_ptr() as usize - adam.master.data_ptr() as usize) % 256, 0);
        }
    }
}
