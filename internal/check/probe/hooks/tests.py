"""Plug-ins with which pytest says what each test reached, and runs only some."""

# Tests may replace any of these later.
import os
import sys
from _io import FileIO
from json import dumps, loads
from os.path import isdir, normpath
from posix import getpid, listdir, stat

NO_TESTS_COLLECTED = 5
# The gate reads no larger file.
MAX_SWEPT_BYTES = 8 << 20


def wrapper(hook):
    hook.pytest_impl = {"hookwrapper": True, "tryfirst": True}
    return hook


def session_starter(tree, folder, flags_of, compiled):
    """Returns the hook that adds the plug-ins. A session that a test starts gets none."""
    sessions = []

    def pytest_sessionstart(session):
        if sessions:
            return
        sessions.append(session)
        session.config.add_cleanup(sessions.clear)
        session.config.pluginmanager.register(Sweeper(tree, folder, flags_of, compiled))
        if os.environ.get("SIGIL_ONLY_TESTS"):
            selector = Selector if int(sys.modules["_pytest"].__version__.partition(".")[0]) >= 7 else OldSelector
            session.config.pluginmanager.register(selector(tree, loads(os.environ["SIGIL_ONLY_TESTS"]).get("pytest", {})))

    return pytest_sessionstart


def place_in(tree, path):
    """Returns a path from the tree's root, or None if it is outside."""
    path = normpath(str(path))
    return path[len(tree) + 1 :] if path.startswith(tree + "/") else None


def identify(tree, item):
    """Returns a test's file, and its name there without parameters."""
    path = getattr(item, "path", None) or item.fspath
    file = item.getparent(sys.modules["_pytest.nodes"].File)
    name = item.nodeid[len(file.nodeid) + len("::") :] if file else ""
    return place_in(tree, path), name.partition("[")[0]


class Sweeper:
    """Takes the flags of this process and its descendants whenever a test begins or ends. What it leaves counts for all tests."""

    def __init__(self, tree, folder, flags_of, compiled):
        self.tree, self.folder, self.flags_of, self.compiled = tree, folder, flags_of, compiled
        self.test = None
        self.flags = {}  # by the names of their files
        self.compiled_before = self.written = 0

    def take_flags(self):
        for name in listdir(self.folder):
            if name not in self.flags and name.endswith(".flags") and stat(f"{self.folder}/{name}").st_size:
                self.flags[name] = self.flags_of(name.partition(".")[0], 0)
        taken = {}
        for name, flags in self.flags.items():
            at = flags.find(b"\1", 0)
            while at >= 0:
                flags[at] = 0
                taken.setdefault(name, []).append(at)
                at = flags.find(b"\1", at)
        return taken

    def sweep(self, test):
        # A module is imported once, by whichever test needs it first.
        if len(self.compiled) > self.compiled_before:
            test, self.compiled_before = None, len(self.compiled)
        taken = {}
        try:
            taken = self.take_flags()
            if taken:
                record = {"test": test, "flags": {name.partition(".")[0]: set_flags for name, set_flags in taken.items()}}
                with FileIO(f"{self.folder}/swept.{getpid()}.{self.written // MAX_SWEPT_BYTES}", "a") as file:
                    self.written += file.write(dumps(record).encode() + b"\n")
        except (OSError, ValueError):
            for name, set_flags in taken.items():
                for at in set_flags:
                    self.flags[name][at] = 1

    def switch_to(self, test):
        self.sweep(self.test)
        self.test = test

    @wrapper
    def pytest_runtest_protocol(self, item):
        path, name = identify(self.tree, item)
        is_text = path and not any("\ud800" <= character <= "\udfff" for character in path + name)
        self.switch_to({"runner": "pytest", "path": path, "name": name} if is_text else None)
        yield
        self.switch_to(None)

    @wrapper
    def pytest_fixture_setup(self, fixturedef):
        test = self.test
        if fixturedef.scope != "function":
            self.switch_to(None)
        yield
        if fixturedef.scope != "function" or len(self.compiled) > self.compiled_before:
            self.switch_to(test)
        if fixturedef.scope != "function":
            # Finalizers run in reverse, so this one comes before the fixture's own.
            fixturedef.addfinalizer(lambda: self.sweep(self.test))

    def pytest_fixture_post_finalizer(self, fixturedef):
        if fixturedef.scope != "function":
            self.sweep(None)


class Selector:
    """`wanted` holds the names of tests by their files. An empty list stands for all."""

    def __init__(self, tree, wanted):
        self.tree, self.wanted = tree, wanted

    def is_unwanted(self, path):
        place = place_in(self.tree, path)
        if place is None or place in self.wanted or place.rpartition("/")[2] == "__init__.py":
            return False
        return not (isdir(path) and any(file.startswith(place + "/") for file in self.wanted))

    def pytest_ignore_collect(self, collection_path):
        return self.is_unwanted(collection_path) or None

    def pytest_collection_modifyitems(self, config, items):
        kept, others = [], []
        for item in items:
            path, name = identify(self.tree, item)
            is_wanted = path is None or path in self.wanted and name in (self.wanted[path] or [name])
            (kept if is_wanted else others).append(item)
        items[:] = kept
        config.hook.pytest_deselected(items=others)

    def pytest_sessionfinish(self, session, exitstatus):
        # The selected tests may all be those of another part of the command.
        if exitstatus == NO_TESTS_COLLECTED:
            session.exitstatus = 0


class OldSelector(Selector):
    """Before version 7, the hook's parameter has another name."""

    def pytest_ignore_collect(self, path):
        return self.is_unwanted(path) or None
