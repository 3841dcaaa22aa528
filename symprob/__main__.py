"""`python -m symprob`, for where the `symprob` command is not on the PATH."""

from symprob.cli import main

main()
