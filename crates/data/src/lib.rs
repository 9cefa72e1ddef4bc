//! Dataset readers, filters and splits.
