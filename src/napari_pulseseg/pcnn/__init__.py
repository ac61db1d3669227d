"""Pulse-coupled neural networks (Deng and Ma 2012)."""
