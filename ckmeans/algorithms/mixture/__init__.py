"""The EM algorithm for a mixture of Student's t and latent classes, with learned shrinkage."""
