//! One file per detector.

mod max_softmax;

use kinless_core::Registry;

pub(crate) fn register(registry: Registry) -> Registry {
    registry.with_detector::<max_softmax::MaxSoftmax>()
}
