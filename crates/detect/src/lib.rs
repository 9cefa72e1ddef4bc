//! Novelty detectors and threshold rules.
