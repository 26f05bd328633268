"""The gansignal script: the four commands under one name."""

import importlib
import sys

from gansignal.version import __version__

COMMANDS = {
    "backtest": "profit and recovery factor for each schedule",
    "sweep": "many settings and seeds, with a verdict on whether the result is luck",
    "vote": "the vote for the next bar",
    "fit": "optimizers compared on any table of numbers",
}


def main() -> None:
    name = sys.argv.pop(1) if sys.argv[1:] else "--help"
    if name in COMMANDS:
        importlib.import_module(f"gansignal.{name}").main()
    elif name == "--version":
        print(__version__)
    elif name in ("-h", "--help"):
        print("Usage: gansignal COMMAND [OPTIONS]\n")
        print(*(f"  {command:<10}{purpose}" for command, purpose in COMMANDS.items()), sep="\n")
        print("\ngansignal COMMAND --help lists the options.")
    else:
        print(f"Error: There is no command {name!r}. Choose from {', '.join(COMMANDS)}.", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
