"""The embedded faces, manifests and trained weights. README.md here gives their terms."""
