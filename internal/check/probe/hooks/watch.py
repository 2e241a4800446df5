"""Has each way of running a file use the probe's code for it, if it is watched. That code never reaches a .pyc file."""

# Tests may replace open and the functions of os, and a project's own modules may hide the standard ones.
import os
import sys
from _frozen_importlib_external import SourceFileLoader
from _io import FileIO
from posix import rename, stat, urandom

FOLDER = os.path.dirname(sys._getframe().f_code.co_filename)
STANDARD_PATH = [entry for entry in sys.path if entry.startswith(os.path.dirname(os.__file__))]
Module = type(sys)
watched = {}  # by base name: the id, the path in the tree, and the full path
helpers = {}
mapped = {}  # flags, by their files' ids
# The folder for the flags of the test that this process is part of, if any.
owner = os.environ.get("SIGIL_PROBE_OWNER")
loads = []  # the ids of the files that have been compiled


def read(path):
    with FileIO(path) as file:
        return file.readall()


def record(name, data=b""):
    try:
        draft = FOLDER + "/" + urandom(8).hex()
        with FileIO(draft, "w") as file:
            file.write(data)
        rename(draft, FOLDER + "/" + name)
    except OSError:
        pass


def identify(path):
    """Returns the id of the watched file that is at a path, or was copied there by an installer."""
    path = os.fsdecode(path)
    for file_id, name, original in watched.get(path.rpartition("/")[2], ()):
        try:
            _, installed, tail = path.rpartition("-packages/")
            same = stat(path)[1:3] == stat(original)[1:3]
            if same or installed and ("/" + name).endswith("/" + tail):
                if read(path) == read(f"{FOLDER}/{file_id}.source"):
                    return file_id
                if same:
                    record(file_id + ".obscured")
        except OSError:
            pass
    return None


def helper(name):
    if name not in helpers:
        if name in ("blocks", "tests"):
            module = Module("_sigil_probe_" + name)
            SourceFileLoader(module.__name__, f"{FOLDER}/{name}.py").exec_module(module)
        else:
            machinery = sys.modules["_frozen_importlib"]
            finder = sys.modules["_frozen_importlib_external"].PathFinder
            module = machinery.module_from_spec(machinery.BuiltinImporter.find_spec(name) or finder.find_spec(name, STANDARD_PATH))
            module.__spec__.loader.exec_module(module)
        helpers[name] = module
    return helpers[name]


def open_flags(file_id, count):
    if owner:
        try:
            file = FileIO(f"{owner}/{file_id}.flags", "a+")
            if file.tell() < count:
                file.truncate(count)
            return file
        except OSError:
            pass
    return FileIO(f"{FOLDER}/{file_id}.flags", "r+")


def flags_of(file_id, count):
    if file_id not in mapped:

        class Flags(helper("mmap").mmap):
            def __reduce__(self):  # cloudpickle sends a function's constants along with it
                return bytearray, (len(self),)

        with open_flags(file_id, count) as file:
            mapped[file_id] = Flags(file.fileno(), 0)
    return mapped[file_id]


def probed(path, to_code=None):
    """Returns the code for a watched file, or None. On any failure the file loads as usual, and Python says what is wrong with it."""
    file_id = identify(path)
    if not file_id:
        return None
    try:
        path, blocks = os.fsdecode(path), helper("blocks")
        tree, lines = blocks.mark(read(path), path)
        code = to_code(tree) if to_code else compile(tree, path, "exec", dont_inherit=True)
        code = blocks.bind(code, flags_of(file_id, len(lines) + 1))
    except Exception:
        record(file_id + ".obscured")
        return None
    record(file_id + ".blocks", "".join(" ".join(map(str, block)) + "\n" for block in lines).encode())
    loads.append(file_id)
    return code


def patch_imports():
    usual = SourceFileLoader.get_code

    def get_code(self, fullname):
        path = self.get_filename(fullname)
        # A subclass may rewrite the tree further, as run-time type checkers do. One that reads other text is left alone.
        code = type(self).get_data is SourceFileLoader.get_data and probed(path, lambda tree: self.source_to_code(tree, path))
        return code or usual(self, fullname)

    SourceFileLoader.get_code = get_code


def patch_script(script):
    """Python runs its script without a loader, but hands it to runpy if a path hook claims it."""

    def claim(path):
        if os.path.abspath(path) != script:
            raise ImportError
        sys.path_hooks.remove(claim)
        code = probed(path)
        if not code:
            raise ImportError
        runpy = sys.modules.get("runpy")

        def run(*_):
            sys.modules.pop("runpy")
            if runpy:
                sys.modules["runpy"] = runpy
            del sys.path_importer_cache[path], sys.path[0]
            if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
                sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
            main = vars(sys.modules["__main__"])
            main.update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
            try:
                exec(code, main)
            except BaseException as error:
                error.__traceback__ = error.__traceback__.tb_next
                raise

        sys.modules["runpy"] = Module("runpy")
        sys.modules["runpy"]._run_module_as_main = run
        return claim

    sys.path_hooks.insert(0, claim)


def patch_runpy(runpy):
    usual = runpy._get_code_from_file

    def get_code(*args):
        result = usual(*args)
        code = probed(args[-1])
        return result if not code else (code, result[1]) if isinstance(result, tuple) else code

    runpy._get_code_from_file = get_code


def patch_coverage(execfile):
    usual = execfile.make_code_from_py
    execfile.make_code_from_py = lambda path: probed(path) or usual(path)


def patch_assertions(rewrite):
    read_pyc, write_pyc, rewrite_test = rewrite._read_pyc, rewrite._write_pyc, rewrite._rewrite_test

    def rewrite_watched(path, config):
        def to_code(tree):
            rewrite.rewrite_asserts(tree, read(path), str(path), config)
            return compile(tree, str(path), "exec", dont_inherit=True)

        code = probed(path, to_code)
        return (stat(path), code) if code else rewrite_test(path, config)

    rewrite._read_pyc = lambda path, *rest: None if identify(path) else read_pyc(path, *rest)
    rewrite._write_pyc = lambda state, code, *rest: not identify(code.co_filename) and write_pyc(state, code, *rest)
    rewrite._rewrite_test = rewrite_watched


def patch_pytest(plugin):
    """Adds hooks to one of pytest's own plug-ins. A pytest that a test starts is part of that test."""
    global owner
    if SKIPPED:
        add_skipping(plugin)
    if owner:
        return
    try:
        folder = f"{os.path.dirname(FOLDER)}/owners/{urandom(8).hex()}"
        os.mkdir(folder)
        tree = os.fsdecode(read(FOLDER + "/tree"))
    except OSError:
        return
    owner = os.environ["SIGIL_PROBE_OWNER"] = folder
    plugin.pytest_sessionstart = helper("tests").session_starter(tree, owner, flags_of, loads)


def add_skipping(plugin):
    import json

    names = set(json.loads(SKIPPED))

    def pytest_itemcollected(item):
        if item.name in names:
            item.add_marker(sys.modules["pytest"].mark.skip(reason="left out by sigil-ci"))

    plugin.pytest_itemcollected = pytest_itemcollected


class Patcher:
    """Patches the tools that compile files by themselves, once they are imported."""

    patches = {
        "runpy": patch_runpy,
        "coverage.execfile": patch_coverage,
        "_pytest.assertion.rewrite": patch_assertions,
        "_pytest.skipping": patch_pytest,
    }

    def __init__(self, loader):
        self.loader = loader

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name not in cls.patches:
            return None
        for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :]:
            spec = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                spec.loader = spec.loader and cls(spec.loader)
                return spec
        return None

    @classmethod
    def apply(cls, module):
        try:
            cls.patches[module.__name__](module)
        except (AttributeError, KeyError, TypeError, ValueError):
            pass  # a version that works in another way goes unmeasured

    def __getattr__(self, name):
        return getattr(self.loader, name)

    def exec_module(self, module):
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        self.apply(module)


def start():
    fields = iter(os.fsdecode(read(FOLDER + "/files")).split("\0"))
    for file in zip(fields, fields, fields):
        watched.setdefault(file[1].rpartition("/")[2], []).append(file)
    patch_imports()
    script = (getattr(sys, "argv", None) or [""])[0]
    if identify(script):
        patch_script(os.path.abspath(script))
    record("began")


SKIPPED = os.environ.get("SIGIL_SKIP_TESTS")
sys.modules[__name__] = Module(__name__)  # says that the hook has run
sys.meta_path.insert(0, Patcher)
if "runpy" in sys.modules:
    Patcher.apply(sys.modules["runpy"])
if not os.environ.get("SIGIL_PROBE_OFF"):
    try:
        start()
    except OSError:
        pass
