"""Random text traces, and a plain model of the calls that they must give."""
import random
from collections import Counter
from dataclasses import dataclass, field

NAMES = "abcdef"
FLAT_HOP = 9


@dataclass(eq=False)
class Call:
    name: str
    start: int
    hop: int = 0
    is_inherited: bool = False
    children: list = field(default_factory=list)
    end: int = 0
    gap: int = 0
    ended: str = ""

    @property
    def busy(self):
        return self.end - self.start - self.gap

    @property
    def self_time(self):
        return self.busy - sum(child.busy for child in self.children)


class Thread:
    """Takes one random step at a time, writing its lines and building its tree."""

    def __init__(self, tid, chance, anomalies):
        self.tid, self.chance, self.anomalies = tid, chance, anomalies
        self.now = self.first = chance.randrange(1000)
        self.lines, self.roots, self.stack, self.gaps = [], [], [], []
        self.write("resume")
        for _ in range(chance.choice([0, 0, 2])):
            call = self.push(chance.choice(NAMES), is_inherited=True)
            self.write(f"inherit 0 {call.name}")

    def write(self, event):
        self.lines.append(f"{self.now} {self.tid} {event}")

    def wait(self):
        self.now += self.chance.randrange(self.chance.choice([1, 2, 50, 5000]))

    def push(self, name, **details):
        call = Call(name, self.now, **details)
        (self.stack[-1].children if self.stack else self.roots).append(call)
        self.stack.append(call)
        return call

    def pop(self, ended):
        call = self.stack.pop()
        call.end, call.ended = self.now, ended
        call.gap = sum(length for start, length in self.gaps if start >= call.start)
        if ended in ("unwound", "unfinished"):
            self.anomalies[ended] += 1
        return call

    def pop_chain(self, ended):
        call = self.pop(ended)
        while call.hop:
            call = self.pop("tailcall")

    def enter(self):
        self.write(f"enter {self.push(self.chance.choice(NAMES)).name}")

    def leave(self):
        self.write(f"leave {self.stack[-1].name}")
        self.pop_chain("return")

    def leave_any(self):
        name = self.chance.choice(NAMES)
        self.write(f"leave {name}")
        if any(call.name == name for call in self.stack):
            hop = 0
            while self.stack[-1].name != name:
                hop = self.pop("tailcall" if hop else "unwound").hop
            self.pop_chain("return")
            return
        self.anomalies["underflow"] += 1
        if not self.stack:
            self.roots = [Call(name, self.first, children=self.roots)]
            self.stack = self.roots[:]
            self.pop("return")

    def unwind(self):
        count = self.chance.randint(1, len(self.stack))
        self.write(f"unwind {count}")
        hop = 0
        for _ in range(count):
            hop = self.pop("tailcall" if hop else "unwound").hop

    def tail_calls(self):
        for _ in range(self.chance.choice([1, 1, 2, 12])):
            self.write(f"tailcall {self.stack[-1].name}")
            self.chance.choices([self.wait, self.gap], [9, 1])[0]()
            hop = min(self.stack[-1].hop + 1, FLAT_HOP)
            while hop == FLAT_HOP and self.stack[-1].hop:
                self.pop("tailcall")
            self.write(f"enter {self.push(self.chance.choice(NAMES), hop=hop).name}")
            self.wait()
        self.write("resume")

    def tail_call_untraced(self):
        name = self.stack[-1].name
        by_default = self.chance.random() < 0.5
        self.write(f"{'tailcall' if by_default else 'tailleave'} {name}")
        self.pop_chain("tailcall")
        if by_default:
            self.chance.choice([self.gap, self.wait])()
            self.leave_any()

    def gap(self):
        self.write("gap")
        self.gaps.append((self.now, self.chance.randint(1, 9000)))
        self.now += self.gaps[-1][1]
        self.write("resume")

    def step(self):
        self.wait()
        weights = {self.enter: 40, self.leave_any: 4, self.gap: 3}
        if self.stack:
            weights |= {self.leave: 36, self.unwind: 1, self.tail_calls: 4,
                        self.tail_call_untraced: 2}
        self.chance.choices(list(weights), list(weights.values()))[0]()


class Trace:
    def __init__(self, seed, steps=300):
        chance = random.Random(seed)
        self.anomalies = Counter()
        self.threads = [Thread(tid, chance, self.anomalies)
                        for tid in range(1, chance.randint(2, 4))]
        lines = []
        for _ in range(steps):
            chance.choice(self.threads).step()
            writer = chance.choice(self.threads)
            lines += writer.lines
            writer.lines = []
        self.end = max(thread.now for thread in self.threads)
        for thread in self.threads:
            lines += thread.lines
            thread.now = self.end
            while thread.stack:
                thread.pop("unfinished")
        self.text = "\n".join(lines) + "\n"

    def walk(self):
        """(tid, the calls from the root to this one), for each call in order."""
        def below(calls, path):
            for call in calls:
                yield (*path, call)
                yield from below(call.children, (*path, call))
        return [(thread.tid, path) for thread in self.threads for path in below(thread.roots, ())]

    def calls(self):
        return [f"{tid}: {'  ' * len(path)}{call.name} {call.start}..{call.end} {call.self_time} "
                f"{call.ended}" + (f" gap={call.gap}" if call.gap else "")
                for tid, (*path, call) in self.walk()]

    def tree(self):
        sums = {}
        for tid, path in self.walk():
            add(sums, (tid, *(call.name for call in path)), path[-1], path[-1].busy)
        return [f"{tid}: {'  ' * len(path)}{name} {calls} {total} {own}"
                for (tid, *path, name), (calls, total, own) in sorted(sums.items())]

    def functions(self):
        sums = {}
        for _, (*path, call) in self.walk():
            is_nested = any(outer.name == call.name for outer in path)
            add(sums, call.name, call, 0 if is_nested else call.busy)
        return [f"{name} {calls} {total} {own}"
                for name, (calls, total, own) in sorted(sums.items())]


def add(sums, key, call, total):
    calls, total_so_far, own = sums.get(key, (0, 0, 0))
    sums[key] = (calls + (not call.is_inherited), total_so_far + total, own + call.self_time)
