//! One file per detector.

mod ash;
mod broken_bounds;
mod cade;
mod command;
mod conformal_credibility;
mod dice;
mod energy;
mod entropy;
mod forest_neighbours;
mod fusion;
mod generalised_entropy;
mod gmm;
mod gradnorm;
mod kl_matching;
mod knn;
mod leaf_proximity;
mod mahalanobis;
mod margin;
mod max_logit;
mod max_softmax;
mod mc_dropout;
mod nci;
mod nnguide;
mod odin;
mod one_sidedness;
mod openmax;
mod react;
mod relative_mahalanobis;
mod scale;
mod she;
mod temperature_scaling;
mod vim;

use kinless_core::Registry;

pub(crate) fn register(registry: Registry) -> Registry {
    registry
        .with_detector::<max_softmax::MaxSoftmax>()
        .with_detector::<temperature_scaling::TemperatureScaling>()
        .with_detector::<margin::Margin>()
        .with_detector::<max_logit::MaxLogit>()
        .with_detector::<energy::Energy>()
        .with_detector::<entropy::Entropy>()
        .with_detector::<generalised_entropy::Gen>()
        .with_detector::<kl_matching::KlMatching>()
        .with_detector::<odin::Odin>()
        .with_detector::<mc_dropout::McDropout>()
        .with_detector::<openmax::OpenMax>()
        .with_detector::<mahalanobis::Mahalanobis>()
        .with_detector::<relative_mahalanobis::RelativeMahalanobis>()
        .with_detector::<gmm::Gmm>()
        .with_detector::<knn::Knn>()
        .with_detector::<one_sidedness::OneSidedness>()
        .with_detector::<nnguide::NnGuide>()
        .with_detector::<vim::Vim>()
        .with_detector::<react::React>()
        .with_detector::<ash::Ash>()
        .with_detector::<scale::Scale>()
        .with_detector::<dice::Dice>()
        .with_detector::<she::She>()
        .with_detector::<nci::Nci>()
        .with_detector::<gradnorm::GradNorm>()
        .with_detector::<broken_bounds::BrokenBounds>()
        .with_detector::<cade::Cade>()
        .with_detector::<conformal_credibility::ConformalCredibility>()
        .with_detector::<leaf_proximity::LeafProximity>()
        .with_detector::<forest_neighbours::ForestNeighbours>()
        .with_detector::<fusion::Fusion>()
        .with_detector::<command::Command>()
}
