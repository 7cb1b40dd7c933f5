"""Say what sets the clusters of a fitted model apart.

A fit keeps a `sample` of its rows. On first use its `keeper` makes a `portrait` of them, which has
only summaries. The `cards` are written from the portrait and the clusters' `moments`.
"""
