"""The parts of the DDA-HS paper (Qin et al. 2025) that need no network."""
