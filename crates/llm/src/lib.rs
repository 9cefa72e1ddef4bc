//! Language models as classifiers, behind any OpenAI-compatible chat endpoint.
//!
//! ```text
//! sample -> summary -> prompt -> client (cache, gate, retries) -> reply -> a family, or an abstention
//! ```
//!
//! Samples are confidential and their text is hostile. Only the environment or [`set_endpoint`] says where they go,
//! never a file, and nothing in a reply counts but a known family's name.

mod classifier;
mod client;
mod endpoint;
mod gate;
mod prompt;
mod reply;
mod summary;

use kinless_core::{Classifier, Registry};

pub use endpoint::set_endpoint;

/// Adds the classifier `llm`.
pub fn register(registry: Registry) -> Registry {
    registry.with::<dyn Classifier, classifier::Llm>()
}
