"""One module for each command; see `symprob.cli`."""
