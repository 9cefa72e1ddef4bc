"""The `kinless` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Ctrl-C ends this program as it ends the standalone one. Finished trials are on disk already.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command([sys.executable, "-m", "kinless"], sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
