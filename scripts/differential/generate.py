"""Random structured GLSL compute shaders whose results Vulkan defines exactly.

Every variable is initialized, every index and shift is in range, no divisor is zero, every loop is
bounded, floats hold small dyadic numbers only, and an invocation writes only its own part of the output.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace

INPUT_WORDS = 256
WORDS_PER_INVOCATION = 8
EDGE_VALUES = [0, 1, 2, 3, 7, 8, 31, 32, 255, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF]

PRELUDE = f"""#version 450
layout(local_size_x = LOCAL_SIZE) in;
layout(binding = 0) readonly buffer Input {{ uint inputs[{INPUT_WORDS}]; }};
layout(binding = 1) buffer Output {{ uint outputs[]; }};
struct Record {{ uint key; uvec2 pair; uint items[3]; }};
uint trace;
void main() {{}}
"""


@dataclass(frozen=True)
class Scope:
    """What a statement may use. Its lists are copied, never changed, when a block declares more."""

    depth: int
    returns: str
    writable: list[str] = field(default_factory=list)
    readable: list[str] = field(default_factory=list)
    arrays: list[tuple[str, int]] = field(default_factory=list)
    records: list[str] = field(default_factory=list)
    loops: int = 0
    can_break: bool = False


class Generator:
    """Writes the function `shader_SEED`, and the functions that it calls."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.seed = seed
        self.names = 0
        self.functions: list[str] = []
        self.budget = 0

    def shader(self) -> str:
        helpers = [self.helper() for _ in range(self.random.randrange(3))]
        self.budget = self.random.randrange(6, 24)
        results = " ".join(f"{self.output(f'{i}u')} += {name};" for i, name in enumerate(["a", "b", "c", "trace"]))
        scope = Scope(depth=4, returns=f"{{ {results} return; }}", writable=["a", "b", "c"])
        return "\n".join(helpers) + (
            f"\nvoid shader_{self.seed}() {{\ntrace = 0u;\n"
            f"uint a = inputs[gl_GlobalInvocationID.x], b = inputs[{self.random.randrange(INPUT_WORDS)}], c = 1u;\n"
            f"{self.statements(scope, self.budget)}\n{results}\n}}\n"
        )

    def helper(self) -> str:
        name = self.fresh(f"helper_{self.seed}_")
        self.budget = self.random.randrange(2, 7)
        body = self.statements(Scope(depth=3, returns="return x ^ y;", writable=["x", "y"]), self.budget)
        self.functions.append(name)
        return f"uint {name}(uint x, inout uint y) {{\n{body}\nreturn x + y;\n}}"

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def pick(self, *choices: Callable[[], str]) -> str:
        return self.random.choice(choices)()

    @staticmethod
    def output(index: str) -> str:
        return f"outputs[gl_GlobalInvocationID.x * {WORDS_PER_INVOCATION}u + {index}]"

    # Expressions

    def constant(self) -> str:
        values = [self.random.choice(EDGE_VALUES), self.random.randrange(16), self.random.getrandbits(32)]
        return f"{self.random.choice(values)}u"

    def uniform(self) -> str:
        return self.random.choice([f"inputs[{self.random.randrange(INPUT_WORDS)}]", "gl_WorkGroupID.x"])

    def index(self, scope: Scope, length: int) -> str:
        return self.pick(lambda: f"{self.random.randrange(length)}u", lambda: f"{self.value(scope, 0)} % {length}u")

    def place(self, scope: Scope) -> str:
        if scope.arrays and self.random.random() < 0.35:
            name, length = self.random.choice(scope.arrays)
            return f"{name}[{self.index(scope, length)}]"
        return self.random.choice(scope.writable)

    def leaf(self, scope: Scope) -> str:
        names = 2 * scope.writable + 2 * scope.readable + ["gl_GlobalInvocationID.x", "gl_LocalInvocationID.x"]
        return self.pick(self.constant, self.uniform, *3 * [lambda: self.random.choice(names)])

    def value(self, scope: Scope, depth: int = 2) -> str:
        if depth == 0:
            return self.leaf(scope)

        def x() -> str:
            return self.value(scope, self.random.randrange(depth))

        return self.pick(
            *4 * [lambda: f"({x()} {self.random.choice('+-*&|^')} {x()})"],
            *3 * [lambda: self.place(scope)],
            lambda: f"({x()} {self.random.choice(['<<', '>>'])} ({x()} & 31u))",
            lambda: f"({x()} {self.random.choice('/%')} ({x()} | 1u))",
            lambda: f"uint(int({x()}) >> ({x()} & 31u))",
            lambda: f"uint(int({x()}) / int(({x()} & 63u) + 1u))",
            lambda: f"{self.random.choice(['min', 'max'])}({x()}, {x()})",
            lambda: f"uint({self.random.choice(['min', 'max'])}(int({x()}), int({x()})))",
            lambda: f"uint({self.random.choice(['bitCount', 'findLSB', 'findMSB', 'bitfieldReverse'])}({x()}))",
            lambda: f"bitfieldExtract({x()}, int({x()} & 15u), int({x()} & 15u))",
            lambda: f"uint(int(floor(float({x()} & 1023u) * 0.25 - float({x()} & 255u))))",
            lambda: f"({self.condition(scope, depth - 1)} ? {x()} : {x()})",
            lambda: f"inputs[{x()} % {INPUT_WORDS}u]",
            lambda: self.output(self.index(scope, WORDS_PER_INVOCATION)),
        )

    def call(self, scope: Scope) -> str:
        if not self.functions:
            return self.value(scope)
        return f"{self.random.choice(self.functions)}({self.value(scope, 1)}, {self.place(scope)})"

    def condition(self, scope: Scope, depth: int = 1) -> str:
        relation = self.random.choice(["<", "<=", ">", ">=", "==", "!="])
        choices: list[Callable[[], str]] = [
            lambda: f"(({self.value(scope, depth)} & 3u) {relation} {self.random.randrange(1, 3)}u)",
            lambda: f"(({self.value(scope, depth)} & {1 << self.random.randrange(4)}u) == 0u)",
            lambda: f"(({self.uniform()} & 1u) == 0u)",
            lambda: f"(int({self.value(scope, depth)}) {relation} int({self.value(scope, depth)}))",
        ]
        if depth > 0:
            logic = self.random.choice(["&&", "||", "^^"])
            choices.append(lambda: f"({self.condition(scope, depth - 1)} {logic} {self.condition(scope, depth - 1)})")
            choices.append(lambda: f"({self.condition(scope, 0)} {logic} ({self.call(scope)} & 1u) == 0u)")
        return self.pick(*choices)

    # Statements

    def statements(self, scope: Scope, count: int) -> str:
        lines = [f"trace = trace * 31u + {self.value(scope, 1)};"]
        for _ in range(count):
            if self.budget <= 0:
                break
            self.budget -= 1
            if self.random.random() < 0.25:
                declaration, scope = self.declaration(scope)
                lines.append(declaration)
            lines.append(self.statement(scope))
        return "\n".join(lines)

    def block(self, scope: Scope, ending: str = "") -> str:
        body = self.statements(replace(scope, depth=scope.depth - 1), self.random.randrange(1, 4))
        return f"{{\n{body}\n{ending}}}"

    def declaration(self, scope: Scope) -> tuple[str, Scope]:
        name = self.fresh("v")

        def values(count: int) -> str:
            return ", ".join(self.value(scope, 1) for _ in range(count))

        match self.random.randrange(4):
            case 0:
                return f"uint {name} = {self.value(scope)};", replace(scope, writable=[*scope.writable, name])
            case 1:
                return f"uvec3 {name} = uvec3({values(3)});", replace(scope, arrays=[*scope.arrays, (name, 3)])
            case 2:
                length = self.random.randrange(2, 7)
                arrays = [*scope.arrays, (name, length)]
                return f"uint {name}[{length}] = uint[]({values(length)});", replace(scope, arrays=arrays)
            case _:
                text = f"Record {name} = Record({values(1)}, uvec2({values(2)}), uint[]({values(3)}));"
                arrays = [*scope.arrays, (f"{name}.pair", 2), (f"{name}.items", 3)]
                writable = [*scope.writable, f"{name}.key"]
                return text, replace(scope, arrays=arrays, writable=writable, records=[*scope.records, name])

    def statement(self, scope: Scope) -> str:
        choices: list[Callable[[], str]] = [
            *2 * [lambda: f"{self.place(scope)} {self.random.choice(['=', '+=', '^='])} {self.value(scope)};"],
            lambda: f"{self.place(scope)} += {self.call(scope)};",
            lambda: f"{self.output(self.index(scope, WORDS_PER_INVOCATION))} ^= {self.value(scope)};",
            lambda: self.swap(scope),
            lambda: f"if ({self.condition(scope)}) {self.jump(scope)}",
        ]
        if scope.depth > 0:
            choices += 2 * [lambda: self.branch(scope)] + [lambda: self.switch(scope)]
        if scope.depth > 0 and scope.loops < 3:
            choices += 2 * [lambda: self.loop(scope)]
        return self.pick(*choices)

    def swap(self, scope: Scope) -> str:
        whole = len(scope.records) > 1
        x, y = self.random.sample(scope.records if whole else scope.writable, 2)
        return f"{{ {'Record' if whole else 'uint'} held = {x}; {x} = {y}; {y} = held; }}"

    def jump(self, scope: Scope) -> str:
        jumps = [scope.returns] + 3 * scope.can_break * ["break;"] + 3 * (scope.loops > 0) * ["continue;"]
        return self.random.choice(jumps)

    def branch(self, scope: Scope) -> str:
        def arm() -> str:
            return self.block(scope, self.jump(scope) if self.random.random() < 0.2 else "")

        return f"if ({self.condition(scope)}) {arm()}" + (f" else {arm()}" if self.random.random() < 0.5 else "")

    def switch(self, scope: Scope) -> str:
        labels = [f"case {case}u:" for case in self.random.sample(range(5), self.random.randrange(1, 4))]
        if self.random.random() < 0.7:
            labels.insert(self.random.randrange(len(labels) + 1), "default:")
        inner = replace(scope, can_break=True)
        cases = [f"{label} {self.block(inner)} {self.random.choice(['break;', 'break;', ''])}" for label in labels]
        return (
            f"switch ({self.pick(self.uniform, *2 * [lambda: self.value(scope, 1)])} % 5u) {{\n"
            + "\n".join(cases)
            + "\n}"
        )

    def loop(self, scope: Scope) -> str:
        counter = self.fresh("i")
        limit = self.pick(
            lambda: f"{self.random.randrange(1, 5)}u",
            lambda: f"{self.uniform()} % 5u",
            lambda: f"{self.value(scope, 1)} % 5u",
        )
        inner = replace(scope, readable=[*scope.readable, counter], loops=scope.loops + 1, can_break=True)
        body = self.block(inner)
        loop = self.random.choice(
            [
                f"for (; {counter} < {limit}; {counter}++) {body}",
                f"while ({counter}++ < {limit}) {body}",
                f"do {body} while (++{counter} < {limit});",
                f"for (;; {counter}++) {{ if ({counter} >= {limit}) break; {body} }}",
            ]
        )
        return f"{{ uint {counter} = 0u; {loop}\ntrace += {counter}; }}"


def source(seeds: range, local_size: int) -> str:
    """One GLSL file with an empty `main` and a function `shader_SEED` for each seed."""
    return PRELUDE.replace("LOCAL_SIZE", str(local_size)) + "\n".join(Generator(seed).shader() for seed in seeds)
