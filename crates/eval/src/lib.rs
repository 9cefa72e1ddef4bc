//! Metrics and curves, as pure functions.
