"""Locally excitatory, globally inhibitory oscillator networks (Yang et al. 1999)."""
