//! The detectors, through the registry.

mod contract;

use kinless_core::{AnyDetector, Choice, Part, Registry, Result};

fn registry() -> Registry {
    kinless_detect::register(Registry::default())
}

/// `choice` is a name or an inline TOML table.
fn build(choice: &str) -> Result<Part<dyn AnyDetector>> {
    registry().build(&mut choice.parse().map_or_else(|_| choice.into(), Choice))
}
