from cases.translations import case

__all__ = ["case"]
