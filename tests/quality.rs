//! The least that the main presets must reach on the demo.
