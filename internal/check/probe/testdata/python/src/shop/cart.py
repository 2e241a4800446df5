"""One of each kind of statement."""
from __future__ import annotations

import enum  # ran
import functools  # ran
from typing import TYPE_CHECKING  # ran

if TYPE_CHECKING:  # ran
    import decimal

if not enum:  # ran
    LIMIT = 1  # unrun

KEYS = {  # ran
    "used": lambda x: x + 1,  # ran
    "unused": lambda x: x - 1,  # unrun
}


class Size(enum.Enum):  # ran
    """Sizes."""

    SMALL = 1  # ran

    def stub(self): ...

    def never(self):  # unrun
        return 1  # unrun


@functools.lru_cache(None)  # ran
def branches(n):  # ran
    """Its own words."""
    global KEYS
    if n < 0: return "negative"  # unrun
    if n > 9: return "large"  # ran
    if n == 1:  # ran
        return "".join(  # ran
            # a comment

            ["é", "ne"],  # ran
        )
    elif n == 2:  # ran
        n = KEYS["used"](n)  # ran
    elif n == 3:  # unrun
        pass  # unrun
    else:
        n = 0  # unrun
    for _ in ():  # ran
        continue  # unrun
    return n  # ran


def raises():  # ran
    try:  # ran
        int("x")  # ran
        print("never")  # unrun
    except KeyError:  # unrun
        ...  # any
    except ValueError:  # ran
        return 1  # ran
    finally:
        pass  # ran


def in_thread():  # ran
    return 1  # ran


def in_fork():  # ran
    return 1  # ran


class Last:  # ran
    def __del__(self):  # ran
        self.gone = True  # ran


last = Last()  # ran
