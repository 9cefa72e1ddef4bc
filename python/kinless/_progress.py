"""A progress bar on standard error, which a terminal and a notebook both show."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

Show = Callable[[str, int, int | None], None]


@contextmanager
def bar(wanted: bool | None) -> Iterator[Show | None]:
    """What the extension reports to. `None` asks for a bar where someone may be watching."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not wanted:
        yield None
        return
    with tqdm(delay=0.5, leave=False, miniters=0, unit="", smoothing=0) as shown:

        def show(what: str, done: int, total: int | None) -> None:
            shown.set_description_str(what, refresh=False)
            shown.total = total
            shown.update(done - shown.n)

        yield show
