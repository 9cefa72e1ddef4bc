//! Ensembles, votes and recognisers, on forests.

mod ensemble;
mod vote;

use kinless_core::Registry;

fn registry() -> Registry {
    kinless_method::register(kinless_detect::register(kinless_trees::register(Registry::default())))
}
