"""Skeleton graphs from a dynamic self-organising map (Chang and Liao)."""
