//! Fitted encodings that turn a dataset's inputs into a scaled matrix.
