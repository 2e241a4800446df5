"""Divides a Python file into blocks, and makes each set a flag as it begins. No line moves, and no name is added."""

import _ast as ast
import sys

# The code stores into this constant, which bind replaces with the flags.
PLACEHOLDER = b"\0sigil-ci flags\0"
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
CLAUSES = ("body", "orelse", "finalbody", "handlers", "cases")
# These may never be evaluated, or be kept as text.
TYPES = ("annotation", "returns", "type_params")
# These compile a function's bytecode, and would refuse the probe's.
COMPILERS = {"jit", "njit", "vectorize", "guvectorize", "cfunc", "stencil", "jitclass"}
Code = type((lambda: 0).__code__)


def mark(source, path):
    """Returns the file's tree with the probe's code, and the lines of each block."""
    tree = compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    marker = Marker(source, tree)
    head = 0
    while head < len(tree.body) and (is_inert(tree.body[head]) or getattr(tree.body[head], "module", None) == "__future__"):
        head += 1
    statements = marker.statements(tree.body[head:], None)
    line = statements[0].lineno if statements else tree.body[-1].lineno if tree.body else 1
    tree.body[head:] = [marker.setter(0, line)] + statements
    return tree, [sorted(lines) for lines in marker.blocks]


def bind(code, flags):
    def replace(value):
        if isinstance(value, Code):
            return bind(value, flags)
        return flags if isinstance(value, bytes) and value == PLACEHOLDER else value

    return code.replace(co_consts=tuple(map(replace, code.co_consts)))


def children(node, but=()):
    for field in node._fields:
        value = None if field in but else getattr(node, field, None)
        yield from (child for child in (value if isinstance(value, list) else [value]) if isinstance(child, ast.AST))


def walk(node, but=()):
    nodes = [node]
    while nodes:
        node = nodes.pop()
        yield node
        nodes.extend(children(node, but))


def name_of(node):
    node = node.func if isinstance(node, ast.Call) else node
    return getattr(node, "id", None) or getattr(node, "attr", None)


def is_inert(node):
    """Reports whether a statement compiles to nothing, as a docstring does."""
    return isinstance(node, (ast.Global, ast.Nonlocal)) or isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def goes_on(node):
    """Reports whether the statement after this one runs whenever this one does."""
    return isinstance(node, ast.Assign) and all(isinstance(part, (ast.Name, ast.Constant)) for part in node.targets + [node.value])


def has_call(node):
    return any(isinstance(part, ast.Call) for part in walk(node))


def first_line(node):
    return min(part.lineno for part in [node] + getattr(node, "decorator_list", []))


def place(tree, line):
    for node in walk(tree):
        if "lineno" in node._attributes:
            node.lineno = node.end_lineno = line
            node.col_offset = node.end_col_offset = 0
    return tree


def expression_at(text, line):
    return place(compile(text, "", "eval", ast.PyCF_ONLY_AST).body, line)


class Marker:
    """A block is known by its flag, which counts from 1."""

    def __init__(self, source, tree):
        self.blocks = []
        self.silent = False
        self.stand_ins = {}  # for a node, another whose lines count as its own
        self.code_lines = set()
        texts = source.splitlines()
        for number, text in enumerate(texts, 1):
            if text.partition(b"#")[0].strip(b" \t\f\\()[]{},:") not in (b"", b"else", b"finally"):
                self.code_lines.add(number)
        for node in walk(tree):
            # In a text of several lines, what looks like a comment or a blank line is part of the value.
            if isinstance(node, (ast.Constant, ast.JoinedStr)) and node.end_lineno > node.lineno:
                if texts[node.end_lineno - 1][: node.end_col_offset].endswith((b'"""', b"'''")):
                    self.code_lines.update(range(node.lineno, node.end_lineno + 1))

    def begin(self):
        self.blocks.append(set())
        return len(self.blocks)

    def give(self, flag, first, last):
        self.blocks[flag - 1].update(self.code_lines.intersection(range(first, last + 1)))

    def reach(self, flag, first, last):
        """Has a block reach some lines, and say nothing about their coverage. They are listed as negative."""
        self.blocks[flag - 1].update(-line for line in self.code_lines.intersection(range(first, last + 1)))

    def setter(self, flag, line):
        statement = compile(f"{PLACEHOLDER!r}[{flag}] = 1", "", "exec", ast.PyCF_ONLY_AST).body[0]
        return place(statement, line)

    def statements(self, nodes, flag, in_class=False):
        """Returns a list with setters. Its start belongs to flag, or to a new block."""
        result = []
        for node in nodes:
            if not is_inert(node):
                if not flag:
                    flag = self.begin()
                    if not self.silent:
                        result.append(self.setter(flag, first_line(node)))
                self.statement(node, flag)
                if not in_class and not goes_on(node):
                    flag = None
            result.append(node)
        return result

    def branch(self, nodes, *header):
        """Marks a list of statements in place. The header is the first and last line that only run on the way into it."""
        if header and nodes and all(map(is_inert, nodes)):
            nodes.append(place(ast.Pass(), nodes[-1].lineno))
        flag = len(self.blocks) + 1
        nodes[:] = self.statements(nodes, None)
        if header:
            self.give(flag, *header)

    def header(self, node):
        """Marks the expressions before a node's body, and returns the last line there."""
        last = getattr(node, "lineno", 0)
        for part in children(node, CLAUSES):
            last = max([last] + [getattr(inner, "end_lineno", 0) for inner in walk(part)])
        if self.silent or type(node).__name__ == "TypeAlias":
            return last
        parts = [inner for part in children(node, CLAUSES + TYPES) for inner in walk(part, TYPES)]
        if sys.version_info < (3, 12):  # which do not know where in an f-string its parts are
            for text in reversed([part for part in parts if isinstance(part, ast.JoinedStr)]):
                self.stand_ins.update(dict.fromkeys(walk(text), text))
        for part in parts:
            # pytest takes an assertion's "and" and "or" apart, and would print the probe's code.
            if not (isinstance(node, ast.Assert) and isinstance(part, ast.BoolOp)):
                self.expression(part)
        return last

    def expression(self, node):
        """Gives a block to each part that may not run when the whole does."""
        if isinstance(node, ast.Lambda) and not isinstance(node.body, ast.Constant):
            node.body = self.flagged(node.body)
        elif isinstance(node, ast.IfExp) and name_of(node.test) != "TYPE_CHECKING":
            node.body, node.orelse = self.flagged(node.body), self.flagged(node.orelse)
        elif isinstance(node, ast.BoolOp):
            # A plain default, as in "x or []", is not worth a review.
            node.values[1:] = [self.flagged(value) if has_call(value) else value for value in node.values[1:]]
        elif hasattr(node, "generators"):
            self.comprehension(node)

    def begin_for(self, *nodes):
        flag = self.begin()
        for node in nodes:
            node = self.stand_ins.get(node, node)
            self.give(flag, node.lineno, node.end_lineno)
        return flag

    def flagged(self, node):
        either = expression_at(f"{PLACEHOLDER!r}.__setitem__({self.begin_for(node)}, 1) or 0", node.lineno)
        either.values[1], either.end_lineno = node, node.end_lineno
        return either

    def comprehension(self, node):
        """Puts a setter before each later loop, each condition and the element."""
        loops, node.generators = node.generators, []

        def add_setter(*parts):
            # Python compiles a loop over one item to a plain store, unless the list is a constant.
            text = f"[0 for {PLACEHOLDER!r}[{self.begin_for(*parts)}] in [0 or 1]]"
            node.generators += expression_at(text, parts[0].lineno).generators

        for loop in loops:
            if node.generators:
                add_setter(loop.iter)
            conditions, loop.ifs = loop.ifs, []
            node.generators.append(loop)
            for condition in conditions:
                add_setter(condition)
                node.generators[-1].ifs.append(condition)
        add_setter(*children(node, ("generators",)))

    def statement(self, node, flag):
        first, last = first_line(node), self.header(node)
        if not hasattr(node, "body") and not hasattr(node, "cases"):
            self.give(flag, first, node.end_lineno)
        elif isinstance(node, FUNCTIONS + (ast.ClassDef,)):
            self.definition(node, flag, first, last)
        else:
            self.give(flag, first, last)
            for case in getattr(node, "cases", []):
                self.reach(flag, case.pattern.lineno, (case.guard or case.pattern).end_lineno)
            self.compound(node)

    def definition(self, node, flag, first, last):
        was_silent = self.silent
        self.silent = was_silent or any(name_of(decorator) in COMPILERS for decorator in node.decorator_list)
        self.give(flag, first, node.lineno - 1)
        if isinstance(node, ast.ClassDef):
            self.give(flag, node.lineno, last)
            node.body = self.statements(node.body, flag, in_class=True)
        elif not all(is_inert(inner) or isinstance(inner, ast.Pass) for inner in node.body):
            self.branch(node.body, node.lineno, last)
        elif not self.silent and not all(map(is_inert, node.body)):
            called = self.begin()
            self.reach(called, node.lineno, node.end_lineno)
            node.body.append(self.setter(called, node.body[-1].lineno))
        self.silent = was_silent

    def compound(self, node):
        # What only a type checker reads is a declaration.
        if hasattr(node, "body") and not (isinstance(node, ast.If) and name_of(node.test) == "TYPE_CHECKING"):
            self.branch(node.body)
        for clause in getattr(node, "handlers", []) + getattr(node, "cases", []):
            self.branch(clause.body, getattr(clause, "pattern", clause).lineno, self.header(clause))
        for field in ("orelse", "finalbody"):
            self.branch(getattr(node, field, []))
