//! Samples and labels as people keep them, through the commands.
