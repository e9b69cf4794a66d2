"""`pharos schedule`."""

import logging
import signal
import threading

from pharos.cli.common import open_home
from pharos.home import home_path
from pharos.operations.schedule import Schedule, log


def schedule() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    # It warns whenever a slow tick makes it skip the next one.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with Schedule(home_path(), open_home):
        log.info("PHAROS is on watch. Ctrl-C stops it.")
        stop.wait()
