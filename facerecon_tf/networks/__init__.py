"""The models: obfuscated pixels in, reconstructed pixels out, both in [0, 255]."""
