"""The arguments that say how to read a table."""

from argparse import ArgumentParser


def add_table_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("a library that is ambiguous").add_argument
    add("--spectra-in", choices=("rows", "columns"), help="how the table is laid out")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add("--unit", choices=("nm", "um", "cm-1"), help="of an axis that states none")
    add("--encoding", default="utf-8", metavar="NAME", help="(default: %(default)s)")
