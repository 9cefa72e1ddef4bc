//! Named tensors, drawn from a trial's own random stream or restored from safetensors.

use std::borrow::Cow;
use std::collections::BTreeMap;

use kinless_core::{Error, Result, Seed};
use rand::RngExt;
use safetensors::{Dtype, SafeTensors};
use tch::kind::Element;
use tch::{Kind, Tensor};

use crate::arrays::to_vec;
use crate::device::Placement;

/// f32 tensors by name.
pub(crate) type Named = BTreeMap<String, Tensor>;

/// A weight's first values.
#[derive(Debug, Clone, Copy)]
pub enum Init {
    /// All the same.
    Constant(f32),
    /// Uniform within ±1/√fan-in, as in PyTorch.
    FanIn(i64),
    /// Uniform within ±√(6/fan-in), which keeps the variance through many ReLUs (He et al. 2015).
    BeforeRelu(i64),
}

/// The tensors that one optimiser trains. Layers ask for theirs by name and keep the handles.
pub struct Weights {
    pub(crate) placement: Placement,
    /// `None` where saved values will replace the first ones.
    seed: Option<Seed>,
    pub(crate) trained: Vec<(String, Tensor)>,
    pub(crate) buffers: Vec<(String, Tensor)>,
}

impl Weights {
    pub(crate) fn new(placement: Placement, seed: Seed) -> Self {
        Self { seed: Some(seed), ..Self::for_restoring(placement) }
    }

    /// Trained tensors start as zeros.
    pub(crate) fn for_restoring(placement: Placement) -> Self {
        Self { placement, seed: None, trained: Vec::new(), buffers: Vec::new() }
    }

    /// An empty set on the same device, for another optimiser.
    pub fn sibling(&self) -> Self {
        Self { seed: self.seed, ..Self::for_restoring(self.placement) }
    }

    /// Whether work is queued for a device that runs it later. Reading a tensor's value then stalls that device.
    pub fn is_queued(&self) -> bool {
        self.placement.queued
    }

    /// Values on the device that are neither trained nor saved, so that no step has to copy them there.
    pub fn constant<T: Element>(&self, values: &[T]) -> Tensor {
        Tensor::from_slice(values).to_device(self.placement.device)
    }

    /// A trained tensor in the precision of matrix products.
    pub fn weight(&mut self, name: &str, shape: &[i64], init: Init) -> Tensor {
        self.add(name, shape, init, self.placement.kind)
    }

    /// A trained tensor that is always f32.
    pub fn exact(&mut self, name: &str, shape: &[i64], init: Init) -> Tensor {
        self.add(name, shape, init, Kind::Float)
    }

    /// An f32 tensor that is saved but not trained, such as a running mean.
    pub fn buffer(&mut self, name: &str, shape: &[i64], value: f64) -> Tensor {
        let tensor = Tensor::full(shape, value, (Kind::Float, self.placement.device));
        self.buffers.push((name.into(), tensor.shallow_clone()));
        tensor
    }

    fn add(&mut self, name: &str, shape: &[i64], init: Init, kind: Kind) -> Tensor {
        let device = self.placement.device;
        let uniform = |seed: Seed, bound: f32| {
            let mut rng = seed.with(name).rng();
            let values =
                Vec::from_iter((0..shape.iter().product()).map(|_: i64| (2.0 * rng.random::<f32>() - 1.0) * bound));
            Tensor::from_slice(&values).view(shape).to_device(device).to_kind(kind)
        };
        let tensor = match (init, self.seed) {
            (_, None) => Tensor::zeros(shape, (kind, device)),
            (Init::Constant(value), _) => Tensor::full(shape, f64::from(value), (kind, device)),
            (Init::FanIn(fan_in), Some(seed)) => uniform(seed, (fan_in as f32).sqrt().recip()),
            (Init::BeforeRelu(fan_in), Some(seed)) => uniform(seed, (6.0 / fan_in as f32).sqrt()),
        };
        self.trained.push((name.into(), tensor.shallow_clone()));
        tensor
    }

    /// Every tensor.
    pub(crate) fn named(&self) -> Named {
        self.trained.iter().chain(&self.buffers).map(|(name, tensor)| (name.clone(), tensor.shallow_clone())).collect()
    }
}

/// Copies each of `targets` from the tensor of its name in `source`.
pub(crate) fn restore(targets: Named, source: &Named) -> Result<()> {
    for (name, mut target) in targets {
        match source.get(&name) {
            Some(saved) if saved.size() == target.size() => tch::no_grad(|| target.copy_(saved)),
            _ => return Err(Error::failed(format!("the saved weights lack `{name}` of shape {:?}", target.size()))),
        }
    }
    Ok(())
}

/// A tensor that is copied to the host only when its turn comes, so that saving does not double the memory.
struct Lazy<'a>(&'a Tensor, Vec<usize>);

impl safetensors::View for Lazy<'_> {
    fn dtype(&self) -> Dtype {
        Dtype::F32
    }

    fn shape(&self) -> &[usize] {
        &self.1
    }

    fn data(&self) -> Cow<'_, [u8]> {
        bytemuck::cast_slice(&to_vec(self.0)).to_vec().into()
    }

    fn data_len(&self) -> usize {
        size_of::<f32>() * self.0.numel()
    }
}

pub(crate) fn to_safetensors(tensors: &Named) -> Result<Vec<u8>> {
    let shape = |tensor: &Tensor| tensor.size().iter().map(|&side| side as usize).collect();
    safetensors::serialize(tensors.iter().map(|(name, it)| (name, Lazy(it, shape(it)))), None).map_err(Error::failed)
}

pub(crate) fn from_safetensors(bytes: &[u8]) -> Result<Named> {
    let file = SafeTensors::deserialize(bytes)
        .map_err(|cause| Error::failed(format!("the weights cannot be read: {cause}")))?;
    let tensors = file.iter().filter_map(|(name, view)| {
        let kind = match view.dtype() {
            Dtype::F32 => Kind::Float,
            Dtype::F16 => Kind::Half,
            Dtype::BF16 => Kind::BFloat16,
            _ => return None,
        };
        let shape: Vec<i64> = view.shape().iter().map(|&side| side as i64).collect();
        Some((name.to_owned(), Tensor::f_from_data_size(view.data(), &shape, kind).ok()?))
    });
    Ok(tensors.collect())
}
