"""Writes random C++ programs that count their own paths: python3 generator.py SEED..."""
import random
import string
import sys
import textwrap

# Weight and text. $block is more statements, and $callee any function of the program.
# A nested block that changes the Scope declares a new `scope`.
SIMPLE = [
    (12, "if (may_call(scope))\n    $callee(scope);"),
    (2, "if (chance(15))\n    return;"),
    (2, "fill(scope, $many);"),
    (3, "if (scope.target && chance($percent))\n    $jump(some_target(scope)->buffer, 1);"),
    (3, "if ((scope.permissions & THROW_$TYPE) && chance($percent))\n    throw $type(1);"),
    (2, "Guard guard$unique{scope, $callee};"),
    (2, "call_in_handler(scope, $callee);"),
    (1, "call_in_thread(scope, $callee);"),
    (1, "if ((scope.permissions & EXIT_THREAD) && chance(3))\n    pthread_exit(nullptr);"),
]
COMPOUND = [
    (2, "REPEAT ($few) {\n$block\n}"),
    (2, "if (chance($percent)) {\n$block\n}"),
    (3, "Target target$unique;\n"
        "const Scope inner$unique = targeting(scope, &target$unique);\n"
        "if (!$set(target$unique.buffer$mask)) {\n"
        "    const Scope scope = inner$unique;\n$block\n"
        "} else {\n$block\n}"),
    (3, "const Scope outer$unique = scope;\n"
        "try {\n"
        "    const Scope scope = permitting(outer$unique, THROW_$TYPE);\n$block\n"
        "} catch ($type) {\n"
        "    const Scope scope = confined(outer$unique);\n$block\n"
        "    if ((outer$unique.permissions & THROW_$TYPE) && chance(30))\n"
        "        throw;\n}"),
]
MAX_NESTING = 2


class Program:
    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        self.names = [f"seed{seed}_{letter}" for letter in "abcdef"[:self.random.randint(3, 6)]]
        self.statements = 0

    def statement(self, nesting):
        weights, texts = zip(*SIMPLE, *(COMPOUND if nesting < MAX_NESTING else []))
        [text] = self.random.choices(texts, weights)
        choice = self.random.choice
        thrown = choice(["int", "double"])
        setter, mask = choice([("setjmp", ""), ("sigsetjmp", ", 0"), ("sigsetjmp", ", 1")])
        self.statements += 1
        text = string.Template(text).safe_substitute(
            callee=choice(self.names), unique=self.statements, type=thrown, TYPE=thrown.upper(),
            few=choice([2, 3, 5]), many=choice([3, 40, 700]), percent=choice([20, 50, 90]),
            jump=choice(["longjmp", "_longjmp", "siglongjmp"]), set=setter, mask=mask)
        first, *rest = text.split("$block")
        return first + "".join(self.block(nesting + 1) + part for part in rest)

    def block(self, nesting):
        count = self.random.randint(1, 2) if nesting else self.random.randint(2, 5)
        return textwrap.indent("\n".join(self.statement(nesting) for _ in range(count)), "    ")

    def functions(self):
        kinds = {name: self.random.choice(["TRACED", "INLINABLE"]) for name in self.names}
        declarations = [f"{kind} void {name}(Scope scope);" for name, kind in kinds.items()]
        definitions = [f'\n{kind} void {name}(Scope scope)\n{{\n    enter(&scope, "{name}");\n'
                       f"{self.block(0)}\n    BARRIER();\n}}" for name, kind in kinds.items()]
        return "\n".join(declarations + definitions)

    def start(self):
        return f"    run_program({self.seed}, {self.names[0]}, {self.names[-1]});"


def source(seeds):
    """One file that runs the program of each seed, so that the compiler starts only once."""
    programs = [Program(seed) for seed in seeds]
    return "\n".join([
        '#include "tests/random/actions.h"',
        *(f"\n{program.functions()}" for program in programs),
        "\n__attribute__((no_instrument_function)) int main()\n{",
        *(program.start() for program in programs),
        "}\n"])


if __name__ == "__main__":
    print(source(map(int, sys.argv[1:])), end="")
