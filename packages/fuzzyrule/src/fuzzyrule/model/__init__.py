"""The rule base: plain data that is the whole model. Nothing here imports scikit-learn."""
