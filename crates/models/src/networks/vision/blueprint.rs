//! A convolutional architecture as data, and the layers that it stands for.

use tch::Tensor;

use crate::{Init, Weights};

pub(super) enum Blueprint {
    Conv {
        name: String,
        channels: i64,
        kernel: [i64; 2],
        stride: i64,
        padding: [i64; 2],
        bias: bool,
    },
    /// Batch normalisation, with its first scale.
    Norm {
        name: String,
        epsilon: f64,
        scale: f32,
    },
    Relu,
    MaxPool {
        size: i64,
        stride: i64,
        padding: i64,
    },
    /// The mean of each 3x3 neighbourhood.
    Blur,
    /// The mean of each whole channel.
    Mean,
    /// One after another. An empty chain changes nothing.
    Chain(Vec<Blueprint>),
    /// Side by side, with their channels joined.
    Join(Vec<Blueprint>),
    /// Side by side, added up.
    Sum(Box<[Blueprint; 2]>),
}

/// Maps `[batch, channels, side, side]`. The flag says whether it is training.
pub(super) type Layer = Box<dyn Fn(&Tensor, bool) -> Tensor + Send>;

/// The maps between two layers.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) channels: i64,
    pub(super) side: i64,
}

pub(super) struct Builder<'a> {
    pub(super) weights: &'a mut Weights,
    pub(super) prefix: &'a str,
    /// Divides every convolution's channels.
    pub(super) thinning: i64,
}

impl Blueprint {
    /// A convolution without bias, padded so that only its stride shrinks the maps.
    pub(super) fn conv(name: String, channels: i64, kernel: [i64; 2], stride: i64) -> Self {
        Self::Conv { name, channels, kernel, stride, padding: kernel.map(|side| side / 2), bias: false }
    }
}

impl Builder<'_> {
    /// The layer for maps of `shape`, which becomes the shape of its result.
    pub(super) fn build(&mut self, blueprint: &Blueprint, shape: &mut Shape) -> Layer {
        let shrunk = |size: i64, stride: i64, padding: i64| (shape.side + 2 * padding - size) / stride + 1;
        let prefix = self.prefix;
        match *blueprint {
            Blueprint::Conv { ref name, channels, kernel: [high, wide], stride, padding, bias } => {
                let (inputs, channels) = (shape.channels, (channels / self.thinning).max(1));
                // Channels come last in memory, because that layout is faster.
                let (size, init) = ([channels, high, wide, inputs], Init::BeforeRelu(high * wide * inputs));
                let weight = self.weights.weight(&format!("{prefix}.{name}.weight"), &size, init);
                let bias = bias
                    .then(|| self.weights.weight(&format!("{prefix}.{name}.bias"), &[channels], Init::Constant(0.0)));
                *shape = Shape { channels, side: shrunk(high, stride, padding[0]) };
                Box::new(move |x, _| {
                    // Plain conv2d lets cuDNN round f32 to TF32, and then scores would differ from the CPU's.
                    let (transposed, benchmark, deterministic, cudnn, tf32) = (false, false, false, true, false);
                    let (kernels, bias) = (&weight.permute([0, 3, 1, 2]), bias.as_ref());
                    x.internal_convolution(
                        kernels,
                        bias,
                        [stride; 2],
                        padding,
                        [1; 2],
                        transposed,
                        [0; 2],
                        1,
                        benchmark,
                        deterministic,
                        cudnn,
                        tf32,
                    )
                })
            }
            Blueprint::Norm { ref name, epsilon, scale } => {
                let (size, named) = ([shape.channels], |part: &str| format!("{prefix}.{name}.{part}"));
                let [scale, shift] = [("weight", scale), ("bias", 0.0)]
                    .map(|(part, value)| self.weights.exact(&named(part), &size, Init::Constant(value)));
                let [mean, variance] = [("running_mean", 0.0), ("running_var", 1.0)]
                    .map(|(part, value)| self.weights.buffer(&named(part), &size, value));
                Box::new(move |x, training| {
                    x.batch_norm(Some(&scale), Some(&shift), Some(&mean), Some(&variance), training, 0.1, epsilon, true)
                })
            }
            Blueprint::Relu => Box::new(|x, _| x.shallow_clone().relu_()),
            Blueprint::MaxPool { size, stride, padding } => {
                shape.side = shrunk(size, stride, padding);
                Box::new(move |x, _| x.max_pool2d(size, stride, padding, 1, false))
            }
            // With padding of its own, this pooling has wrong gradients on CUDA when channels come last (PyTorch 2.11).
            Blueprint::Blur => Box::new(|x, _| x.constant_pad_nd([1; 4]).avg_pool2d(3, 1, 0, false, true, None)),
            Blueprint::Mean => {
                shape.side = 1;
                Box::new(|x, _| x.adaptive_avg_pool2d([1, 1]))
            }
            Blueprint::Chain(ref parts) => {
                let layers: Vec<Layer> = parts.iter().map(|blueprint| self.build(blueprint, shape)).collect();
                Box::new(move |x, training| layers.iter().fold(x.shallow_clone(), |x, layer| layer(&x, training)))
            }
            Blueprint::Join(ref parts) => {
                let mut ends = vec![*shape; parts.len()];
                let layers: Vec<Layer> =
                    parts.iter().zip(&mut ends).map(|(blueprint, end)| self.build(blueprint, end)).collect();
                *shape = Shape { channels: ends.iter().map(|end| end.channels).sum(), ..ends[0] };
                Box::new(move |x, training| Tensor::cat(&Vec::from_iter(layers.iter().map(|it| it(x, training))), 1))
            }
            Blueprint::Sum(ref parts) => {
                let (first, second) = (self.build(&parts[0], &mut { *shape }), self.build(&parts[1], shape));
                Box::new(move |x, training| first(x, training) + second(x, training))
            }
        }
    }
}
