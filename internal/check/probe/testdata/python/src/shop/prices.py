"""Expressions of which only a part may run."""
from __future__ import annotations


def arms(total, code):  # ran
    total = total * missing if code else total  # unrun
    total = (  # ran
        total * missing  # unrun
        if code  # ran
        else total  # ran
    )
    return [1 if n else 2 for n in (0, total)]  # ran


def elements(code):  # ran
    sum(c.nope for c in code or [])  # unrun
    unused = (c for c in "a")  # unrun
    {  # any
        c:  # unrun
        c.nope  # unrun
        for c in "a"  # ran
        if c == "b"  # ran
        if c.nope  # unrun
        for d in c.nope  # unrun
    }
    return {c: d for c in "ab" if c != "a" for d in (1, 2)}  # ran


def defaults(code):  # ran
    code and missing(code)  # unrun
    code = code or str(1)  # ran
    return code or []  # ran


def texts(n):  # ran
    f"{missing if n else n}"  # unrun
    f"""  # any
    {missing if n else n}  # unrun
    """  # any
    return f"{[c for c in 'a']=}"  # ran


def names(n: 1 if missing else 2 = 3) -> [c for c in missing]:  # ran
    found = [last := c for c in range(n) if (seen := c)]  # ran
    return found, last, seen, sorted(locals())[-2:]  # ran


async def numbers():  # ran
    for n in (0, 1):  # ran
        yield (yield n) if n else n  # ran


async def waits():  # ran
    return [n async for n in numbers() if n is not None]  # ran


class Table:  # ran
    sizes = (1, 2)  # ran
    doubled = [size * 2 for size in sizes if size]  # ran
    first = sizes[0] if sizes else None  # unrun
