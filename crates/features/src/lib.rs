//! Bytes to numbers: PE records, EMBER vectors, images, byte plots and opcodes.
