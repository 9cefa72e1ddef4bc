//! The types and traits that every part of kinless shares.
