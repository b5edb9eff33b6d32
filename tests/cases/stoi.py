from cases.reconstructions import case

__all__ = ["case"]
