"""Edits of an OpenCL source: mutations, and rewrites that keep its meaning.

It needs clang-15, whose syntax tree says where each operator and loop lies.
"""
import dataclasses
import json
import re
import subprocess
from typing import Any, Iterator

CLANG = ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-target", "spir64", "-w"]
Node = dict[str, Any]

SWAPS = {
    "+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "+=": "-=", "-=": "+=",
    "*=": "+=", "/=": "*=", "&": "|", "|": "&", "^": "|", "<<": ">>", ">>": "<<",
    "&&": "||", "||": "&&", "==": "!=", "!=": "==",
}
BOUNDS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
REAL = re.compile(r"(float|double)\d*")


@dataclasses.dataclass(frozen=True)
class Edit:
    kind: str
    start: int
    end: int
    text: str

    def of(self, source: str) -> str:
        return source[:self.start] + self.text + source[self.end:]


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.get("inner", ()):
        yield from walk(child)


def bare(node: Node) -> Node:
    while node["kind"] in ("ImplicitCastExpr", "ParenExpr"):
        node = node["inner"][0]
    return node


def type_of(node: Node) -> str:
    name: str = node["type"]["qualType"]
    return name.split()[-1]


class Tree:
    """The statements of a source's functions, apart from what macros make."""

    def __init__(self, source: str) -> None:
        self.source = source
        dump = subprocess.run(
            [*CLANG, "-fsyntax-only", "-Xclang", "-ast-dump=json", "-"],
            input=source, capture_output=True, text=True,
        ).stdout
        self.functions = [
            function for function in json.loads(dump or "{}").get("inner", ())
            if function["kind"] == "FunctionDecl"
        ]
        self.nodes = [
            node
            for function in self.functions
            for body in function.get("inner", ()) if body["kind"] == "CompoundStmt"
            for node in walk(body)
            if all(self.is_written(part) for part in [node, *node.get("inner", ())])
            and node
        ]

    @staticmethod
    def is_written(node: Node) -> bool:
        return not node or all("offset" in end for end in node["range"].values())

    def span(self, node: Node) -> tuple[int, int]:
        begin, end = node["range"]["begin"], node["range"]["end"]
        return begin["offset"], end["offset"] + end["tokLen"]

    def text(self, node: Node) -> str:
        start, end = self.span(node)
        return self.source[start:end]

    def replace(self, kind: str, node: Node, text: str) -> Edit:
        return Edit(kind, *self.span(node), text)


def facts_of_a_launch(tree: Tree) -> Iterator[Edit]:
    """Edits that tell the optimiser what holds in every planned launch.

    Buffers do not overlap, and an address is greater than any index. CLgen's
    kernels often compare the two.
    """
    for function in tree.functions:
        parts = function.get("inner", ())
        if any(part["kind"] == "OpenCLKernelAttr" for part in parts):
            for part in parts:
                if part["kind"] == "ParmVarDecl" and "offset" in part["loc"] and (
                    "*" in part["type"]["qualType"]
                ):
                    place = part["loc"]["offset"]
                    yield Edit("fact", place, place, " restrict ")
    for node in tree.nodes:
        if node.get("opcode") in BOUNDS:
            left, right = (
                side.get("castKind") == "IntegralToPointer" for side in node["inner"]
            )
            if left or right:
                holds = left == node["opcode"].startswith("<")
                yield tree.replace("fact", node, str(int(holds)))


def optimised(source: str) -> str | None:
    """Returns the optimised IR, or None if the source does not compile."""
    for edit in sorted(facts_of_a_launch(Tree(source)), key=lambda edit: -edit.start):
        source = edit.of(source)
    done = subprocess.run(
        [*CLANG, "-O2", "-S", "-emit-llvm", "-o", "-", "-"],
        input=source, capture_output=True, text=True,
    )
    return done.stdout if done.returncode == 0 else None


def mutations(tree: Tree) -> Iterator[Edit]:
    for node in tree.nodes:
        kind, inner, operator = node["kind"], node.get("inner", ()), node.get("opcode")
        if kind in ("BinaryOperator", "CompoundAssignOperator"):
            between = tree.span(inner[0])[1], tree.span(inner[1])[0]
            if operator in SWAPS:
                yield Edit("operator", *between, f" {SWAPS[operator]} ")
            if operator in BOUNDS:
                yield Edit("bound", *between, f" {BOUNDS[operator]} ")
        elif kind == "IntegerLiteral":
            yield tree.replace("constant", node, f"({tree.text(node)} + 1)")
        elif kind == "FloatingLiteral":
            change = "* 1.125f" if float(node["value"]) else "+ 0.125f"
            yield tree.replace("constant", node, f"({tree.text(node)} {change})")
        elif kind == "ArraySubscriptExpr":
            yield tree.replace("index", inner[1], f"({tree.text(inner[1])}) ^ 1")
        elif kind == "CallExpr" and tree.text(inner[0]) == "barrier":
            yield tree.replace("barrier", node, "(void)0")
        elif kind == "IfStmt" and not node.get("hasElse"):
            leaves = any(part.get("kind") == "ReturnStmt" for part in walk(inner[1]))
            yield tree.replace("guard", inner[0], "0" if leaves else "1")


def is_pure(tree: Tree, node: Node) -> bool:
    return all(
        tree.is_written(part) and part.get("opcode") not in ("++", "--", "=")
        and part.get("kind") != "CompoundAssignOperator"
        for part in walk(node)
    ) and "atom" not in tree.text(node)


def arithmetic_rewrites(tree: Tree, node: Node) -> Iterator[Edit]:
    name = type_of(node)
    left, right = node["inner"]
    operator = node["opcode"]

    def cast(part: Node) -> str:
        return f"({name})({tree.text(part)})"

    for product, rest in ((left, right), (right, left)):
        if operator == "+" and bare(product).get("opcode") == "*" and type_of(
            bare(product)
        ) == name and len(bare(product)["inner"]) == 2:
            a, b = bare(product)["inner"]
            yield tree.replace("fma", node, f"fma({cast(a)}, {cast(b)}, {cast(rest)})")
    first = bare(left)
    if operator == "+" and first.get("opcode") == "+" and type_of(first) == name:
        a, b = first["inner"]
        text = f"({cast(a)} + ({cast(b)} + {cast(right)}))"
        yield tree.replace("reordered sum", node, text)
    if operator == "/":
        yield tree.replace("reciprocal", node, f"({cast(left)} * (1 / {cast(right)}))")


def loop_rewrites(tree: Tree, node: Node) -> Iterator[Edit]:
    start, _, test, step, body = node["inner"]
    if not (start and test and step) or not is_pure(tree, test):
        return
    once = f"{{ {tree.text(body)}; }}"
    text = f"{{ {once} {tree.text(step)}; if (!({tree.text(test)})) break; {once} }}"
    begin, end = tree.span(body)
    end += body["kind"] != "CompoundStmt" and tree.source[end:end + 1] == ";"
    yield Edit("unrolling", begin, end, text)
    # A loop that only adds to a variable may run backwards.
    header = re.fullmatch(
        r"for \(int (\w+) = (\w+); \1 < (\w+); (\1\+\+|\+\+\1)\) ?",
        " ".join(tree.source[tree.span(node)[0]:begin].split()),
    )
    adds = re.fullmatch(r"{?\s*(\w+) \+= ([^;]*);?\s*}?", tree.text(body))
    if header and adds and not re.search(rf"\b{adds[1]}\b|\+\+|--|=", adds[2]):
        k, first, limit, _ = header.groups()
        if adds[1] not in (k, first, limit):
            text = f"for (int {k} = (int){limit} - 1; {k} >= (int){first}; {k}--) "
            yield Edit("reordered sum", tree.span(node)[0], begin, text)


def rewrites(tree: Tree) -> Iterator[Edit]:
    for node in tree.nodes:
        kind = node["kind"]
        if kind == "ForStmt":
            yield from loop_rewrites(tree, node)
        elif kind == "BinaryOperator" and REAL.fullmatch(type_of(node)):
            if is_pure(tree, node):
                yield from arithmetic_rewrites(tree, node)
        elif node.get("castKind") == "LValueToRValue":
            element = bare(node["inner"][0])
            vector = re.fullmatch(r"([a-z]+)(2|4|8|16)", type_of(node))
            if vector and element["kind"] == "ArraySubscriptExpr" and (
                "__global" in element["type"]["qualType"] and is_pure(tree, element)
            ):
                address = f"(global const {vector[1]}*)&{tree.text(element)}"
                text = f"vload{vector[2]}(0, {address})"
                yield tree.replace("vector load", node, text)
