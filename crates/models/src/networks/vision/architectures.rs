//! ResNet-50, VGG-16 and Inception-V3 up to their dense layers, with the layers and names of `tch::vision`.

use super::blueprint::Blueprint::{self, Blur, Chain, Conv, Join, MaxPool, Mean, Norm, Relu, Sum};

pub(super) struct Architecture {
    pub(super) name: &'static str,
    pub(super) summary: &'static str,
    pub(super) citation: &'static str,
    pub(super) blueprint: fn() -> Blueprint,
    /// A smaller image is enlarged to this.
    pub(super) least_side: i64,
    /// The mean and deviation of red, green and blue that its ImageNet weights expect.
    pub(super) colours: [[f32; 3]; 2],
    pub(super) hidden: &'static [i64],
    pub(super) dropout: f64,
}

const IMAGENET: [[f32; 3]; 2] = [[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]];

pub(super) const ARCHITECTURES: [Architecture; 3] = [
    Architecture {
        name: "resnet-50",
        summary: "50 layers of residual bottlenecks over a square image",
        citation: "He et al. 2016, arXiv:1512.03385",
        blueprint: resnet,
        least_side: 32,
        colours: IMAGENET,
        hidden: &[],
        dropout: 0.0,
    },
    Architecture {
        name: "vgg-16",
        summary: "13 convolutions of 3x3 and two dense layers over a square image",
        citation: "Simonyan and Zisserman 2015, arXiv:1409.1556",
        blueprint: vgg,
        least_side: 32,
        colours: IMAGENET,
        hidden: &[4096, 4096],
        dropout: 0.5,
    },
    Architecture {
        name: "inception-v3",
        summary: "Factorised convolutions side by side over a square image",
        citation: "Szegedy et al. 2016, arXiv:1512.00567",
        blueprint: inception,
        least_side: 75,
        colours: [[0.5; 3]; 2],
        hidden: &[],
        dropout: 0.5,
    },
];

fn resnet() -> Blueprint {
    let normalised = |conv: String, name: String, channels, size, stride, scale| {
        Chain(vec![Blueprint::conv(conv, channels, [size; 2], stride), Norm { name, epsilon: 1e-5, scale }])
    };
    let stem = normalised("conv1".into(), "bn1".into(), 64, 7, 2, 1.0);
    let mut parts = vec![stem, Relu, MaxPool { size: 3, stride: 2, padding: 1 }];
    for (stage, (channels, blocks)) in (1..).zip([(64, 3), (128, 4), (256, 6), (512, 3)]) {
        for block in 0..blocks {
            let (at, stride) = (format!("layer{stage}.{block}"), if block == 0 && stage > 1 { 2 } else { 1 });
            let unit = |index: u8, channels, size, stride, scale| {
                normalised(format!("{at}.conv{index}"), format!("{at}.bn{index}"), channels, size, stride, scale)
            };
            // With a last scale of 0 a block starts as its shortcut, which trains faster (Goyal et al. 2017).
            let last = unit(3, 4 * channels, 1, 1, 0.0);
            let residual = vec![unit(1, channels, 1, 1, 1.0), Relu, unit(2, channels, 3, stride, 1.0), Relu, last];
            let shortcut = match block {
                0 => {
                    normalised(format!("{at}.downsample.0"), format!("{at}.downsample.1"), 4 * channels, 1, stride, 1.0)
                }
                _ => Chain(Vec::new()),
            };
            parts.extend([Sum(Box::new([Chain(residual), shortcut])), Relu]);
        }
    }
    parts.push(Mean);
    Chain(parts)
}

fn vgg() -> Blueprint {
    let mut parts = Vec::new();
    for (channels, convolutions) in [(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)] {
        for _ in 0..convolutions {
            let name = format!("features.{}", parts.len());
            parts.extend([Conv { name, channels, kernel: [3; 2], stride: 1, padding: [1; 2], bias: true }, Relu]);
        }
        parts.push(MaxPool { size: 2, stride: 2, padding: 0 });
    }
    Chain(parts)
}

/// The kernel, stride and padding of one of Inception's convolutions.
type Kernel = ([i64; 2], i64, [i64; 2]);

const fn padded(high: i64, wide: i64) -> Kernel {
    ([high, wide], 1, [high / 2, wide / 2])
}

const POINT: Kernel = padded(1, 1);
const SQUARE: Kernel = padded(3, 3);
const ROW: Kernel = padded(1, 7);
const COLUMN: Kernel = padded(7, 1);
const CROPPING: Kernel = ([3; 2], 1, [0; 2]);
const HALVING: Kernel = ([3; 2], 2, [0; 2]);
const POOL: Blueprint = MaxPool { size: 3, stride: 2, padding: 0 };

fn unit(at: &str, channels: i64, (kernel, stride, padding): Kernel) -> Blueprint {
    let conv = Conv { name: format!("{at}.conv"), channels, kernel, stride, padding, bias: false };
    Chain(vec![conv, Norm { name: format!("{at}.bn"), epsilon: 1e-3, scale: 1.0 }, Relu])
}

/// The units `Mixed_{block}.branch{name}_1`, `_2` and so on.
fn branch(block: &str, name: &str, units: &[(i64, Kernel)]) -> Blueprint {
    let numbered =
        |(index, &(channels, kernel))| unit(&format!("Mixed_{block}.branch{name}_{index}"), channels, kernel);
    Chain((1..).zip(units).map(numbered).collect())
}

/// A block that keeps the maps' size: a pointwise branch, two deeper ones and a pooled one.
fn mixed(block: &str, pointwise: i64, [first, second]: [Blueprint; 2], pooled: i64) -> Blueprint {
    let pooled = Chain(vec![Blur, unit(&format!("Mixed_{block}.branch_pool"), pooled, POINT)]);
    Join(vec![unit(&format!("Mixed_{block}.branch1x1"), pointwise, POINT), first, second, pooled])
}

fn inception() -> Blueprint {
    let mut parts = vec![
        unit("Conv2d_1a_3x3", 32, HALVING),
        unit("Conv2d_2a_3x3", 32, CROPPING),
        unit("Conv2d_2b_3x3", 64, SQUARE),
        POOL,
        unit("Conv2d_3b_1x1", 80, POINT),
        unit("Conv2d_4a_3x3", 192, CROPPING),
        POOL,
    ];
    for (block, pooled) in [("5b", 32), ("5c", 64), ("5d", 64)] {
        let wide = branch(block, "5x5", &[(48, POINT), (64, padded(5, 5))]);
        let double = branch(block, "3x3dbl", &[(64, POINT), (96, SQUARE), (96, SQUARE)]);
        parts.push(mixed(block, 64, [wide, double], pooled));
    }
    let double = branch("6a", "3x3dbl", &[(64, POINT), (96, SQUARE), (96, HALVING)]);
    parts.push(Join(vec![unit("Mixed_6a.branch3x3", 384, HALVING), double, POOL]));
    for (block, inner) in [("6b", 128), ("6c", 160), ("6d", 160), ("6e", 192)] {
        let single = branch(block, "7x7", &[(inner, POINT), (inner, ROW), (192, COLUMN)]);
        let double = [(inner, POINT), (inner, COLUMN), (inner, ROW), (inner, COLUMN), (192, ROW)];
        parts.push(mixed(block, 192, [single, branch(block, "7x7dbl", &double)], 192));
    }
    let long = branch("7a", "7x7x3", &[(192, POINT), (192, ROW), (192, COLUMN), (192, HALVING)]);
    parts.push(Join(vec![branch("7a", "3x3", &[(192, POINT), (320, HALVING)]), long, POOL]));
    for block in ["7b", "7c"] {
        let forked = |name: &str, stem: &[(i64, Kernel)]| {
            let tine = |end, kernel| unit(&format!("Mixed_{block}.branch{name}_{}{end}", stem.len() + 1), 384, kernel);
            Chain(vec![branch(block, name, stem), Join(vec![tine('a', padded(1, 3)), tine('b', padded(3, 1))])])
        };
        let forks = [forked("3x3", &[(384, POINT)]), forked("3x3dbl", &[(448, POINT), (384, SQUARE)])];
        parts.push(mixed(block, 320, forks, 192));
    }
    parts.push(Mean);
    Chain(parts)
}
