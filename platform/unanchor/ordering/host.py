"""The process that runs a study's own ordering for `IsolatedOrdering`."""

import faulthandler
import os
import pickle
import signal
import sys
from contextlib import suppress

from unanchor.errors import UnanchorError
from unanchor.ordering.custom import CustomOrdering


def main() -> None:
    # systemd signals every process at once, and the server still has requests to answer.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # The class may print and read, so the two pipes move out of its way.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    ordering = None
    with suppress(EOFError, BrokenPipeError):  # the server has gone
        while True:
            seconds, arguments = pickle.load(requests)
            # This timer works even while a loop in C holds the interpreter's lock.
            faulthandler.dump_traceback_later(seconds, exit=True, file=replies)
            reply: object = None
            try:
                if ordering:
                    reply = ordering.choose(*arguments)
                else:
                    ordering = CustomOrdering(*arguments)
            except UnanchorError as error:
                reply = error
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(reply, replies)
            replies.flush()
    os._exit(0)  # without waiting for threads that the class may have started


if __name__ == "__main__":
    main()
