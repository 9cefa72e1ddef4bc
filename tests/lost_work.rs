//! A command deletes or replaces only what it wrote.
