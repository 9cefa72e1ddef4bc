//! Classifiers that need no LibTorch.
