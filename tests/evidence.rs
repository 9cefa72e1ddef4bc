//! PE files named by what they contain.
