"""Working with a result by hand: arrays in and out, with no viewer."""
