"""Both papers' experiments, and our own, on simulated cameras or on a data set.

Run as ``python -m tfforensics.evaluate``. The experiments call the product and hold no method.
"""
