from . import graphs, outlines, zarrs

__all__ = ["graphs", "outlines", "zarrs"]
