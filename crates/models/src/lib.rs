//! Networks, objectives, novelty synthesis and the trainer, on LibTorch.
