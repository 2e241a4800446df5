"""Starts the probe, and then gives way to the sitecustomize that this one hides. Any version of Python may read it."""


def _start():
    import os
    import sys

    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    if sys.version_info >= (3, 8) and "_sigil_probe" not in sys.modules:
        loader = type(__loader__)("_sigil_probe", os.path.join(os.path.dirname(here), "watch.py"))
        loader.exec_module(type(sys)("_sigil_probe"))

    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


_start()
