"""From a table to a rule base: the contract of a method, and the direct method."""
