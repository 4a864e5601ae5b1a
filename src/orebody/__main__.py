"""Lets `python -m orebody` stand for the command."""

from orebody.cli.app import main

if __name__ == "__main__":
    main()
