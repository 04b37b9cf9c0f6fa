"""Which camera took a photo, where it was altered, and at what ISO speed it was shot.

Names are imported on first use, so that importing the package is quick.
"""

import lazy_loader

__version__ = "1.0.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
