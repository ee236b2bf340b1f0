"""The optimizer experiments of the EDSG-GWO paper (Liu et al.), Section 4.1."""
