"""Axes and frames: from an array as users have it to the volumes that the networks take."""
