//! Named tensors, drawn from a trial's own random stream or restored from safetensors.

use std::collections::BTreeMap;

use kinless_core::{Error, Result, Seed};
use rand::RngExt;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use tch::{Device, Kind, Tensor};

use crate::arrays::to_vec;

/// f32 tensors by name.
pub(crate) type Named = BTreeMap<String, Tensor>;

/// A weight's first values.
#[derive(Debug, Clone, Copy)]
pub enum Init {
    /// All the same.
    Constant(f32),
    /// Uniform within ±1/√fan-in, as in PyTorch.
    FanIn(i64),
}

/// The tensors that one optimiser trains. Layers ask for theirs by name and keep the handles.
pub struct Weights {
    device: Device,
    kind: Kind,
    seed: Seed,
    pub(crate) trained: Vec<(String, Tensor)>,
    pub(crate) buffers: Vec<(String, Tensor)>,
}

impl Weights {
    pub(crate) fn new(device: Device, kind: Kind, seed: Seed) -> Self {
        Self { device, kind, seed, trained: Vec::new(), buffers: Vec::new() }
    }

    /// An empty set on the same device, for another optimiser.
    pub fn sibling(&self) -> Self {
        Self::new(self.device, self.kind, self.seed)
    }

    /// A trained tensor in the precision of matrix products.
    pub fn weight(&mut self, name: &str, shape: &[i64], init: Init) -> Tensor {
        self.add(name, shape, init, self.kind)
    }

    /// A trained tensor that is always f32.
    pub fn exact(&mut self, name: &str, shape: &[i64], init: Init) -> Tensor {
        self.add(name, shape, init, Kind::Float)
    }

    /// An f32 tensor that is saved but not trained, such as a running mean.
    pub fn buffer(&mut self, name: &str, shape: &[i64], value: f64) -> Tensor {
        let tensor = Tensor::full(shape, value, (Kind::Float, self.device));
        self.buffers.push((name.into(), tensor.shallow_clone()));
        tensor
    }

    fn add(&mut self, name: &str, shape: &[i64], init: Init, kind: Kind) -> Tensor {
        let count = shape.iter().product::<i64>() as usize;
        let values = match init {
            Init::Constant(value) => vec![value; count],
            Init::FanIn(fan_in) => {
                let (mut rng, bound) = (self.seed.with(name).rng(), (fan_in as f32).sqrt().recip());
                (0..count).map(|_| (2.0 * rng.random::<f32>() - 1.0) * bound).collect()
            }
        };
        let tensor = Tensor::from_slice(&values).view(shape).to_kind(kind).to_device(self.device);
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

pub(crate) fn to_safetensors(tensors: &Named) -> Result<Vec<u8>> {
    let values: Vec<Vec<f32>> = tensors.values().map(to_vec).collect();
    let views = tensors.iter().zip(&values).map(|((name, tensor), values)| {
        let shape = tensor.size().iter().map(|&side| side as usize).collect();
        Ok((name, TensorView::new(Dtype::F32, shape, bytemuck::cast_slice(values)).map_err(Error::failed)?))
    });
    safetensors::serialize(views.collect::<Result<Vec<_>>>()?, None).map_err(Error::failed)
}

pub(crate) fn from_safetensors(bytes: &[u8]) -> Result<Named> {
    let file = SafeTensors::deserialize(bytes)
        .map_err(|cause| Error::failed(format!("the weights cannot be read: {cause}")))?;
    let tensors = file.iter().filter(|(_, view)| view.dtype() == Dtype::F32).map(|(name, view)| {
        let shape: Vec<i64> = view.shape().iter().map(|&side| side as i64).collect();
        (name.to_owned(), Tensor::from_data_size(view.data(), &shape, Kind::Float))
    });
    Ok(tensors.collect())
}
