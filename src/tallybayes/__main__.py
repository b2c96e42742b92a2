"""`python -m tallybayes` is the command line, also where its script is not on the PATH."""

from tallybayes.cli import main

if __name__ == "__main__":
    main()
