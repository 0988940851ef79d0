"""Every way to ask the analyzer about a file, and a trace that gives each of them work."""
import re

STORY = """\
trace hook_samples=9 hook_inside_ns=1 hook_outside_ns=1 clock="clock{0}"
module m path="/gone/lib{0}.so"
process p pid=7 host="host{0}" command="run{0}" signal=11
thread 1 process=p name="pool{0}"
thread 2 process=p name="fiber{0}" fiber creator=1
function main name=main module=m address=0x1000 file="main{0}.c" line=1
function test name="test_{0}" signature="test_{0}()" module=m address=0x2000 file="t{0}.c" line=2
function step name="step{0}" signature="step{0}(int)" symbol="s{0}" file="s{0}.c" line=3
anomaly lost count=1 detail="lost{0}"
0 1 enter main
5 1 state running
10 1 enter test
11 1 probe "probe{0}"
12 1 count 3 "counter{0}"
20 1 enter step
21 1 mark "mark{0}"
22 1 value 4 "value{0}"
30 1 leave step
31 1 endprobe "probe{0}"
32 1 unmeasured "wish{0}"
40 1 enter step
41 1 state blocked
45 1 enter step
90 1 leave step
91 1 leave step
95 1 leave test
96 1 enter step
50 2 enter step
60 2 leave main
"""
CHANGE = "--- a/s.c\n+++ b/s.c\n@@ -3 +3 @@\n-old\n+new\n"
TABLES = [["top"], ["top", "--split"], ["tree"], ["callers", "step*"], ["callees", "main"],
          ["slow", "step*"], ["replay"], ["threads"], ["modules"], ["probes"], ["ranks"], ["tests"],
          ["tests", "--reaching", "step*"], ["tests", "--unreached"],
          ["sql", "SELECT * FROM kept_calls, call_paths, processes"]]
OTHERS = [[], ["dump"], ["check"], ["advise"], ["advise", "--flags"], ["html", "-o", "-"],
          ["tests", "--show", "test*"], ["tests", "--changed", "change.diff"],
          ["tree", "--under", "step*"], ["top", "--from", "15ns"], ["callers", "stap"],
          ["threads", "--threads", "none"], ["diff", "trace.db"],
          ["-o", "merged.db", "other.txt"]]


def story(workspace, text=""):
    """Leaves trace.bin and trace.db. `text`, with C's escapes, is in all that has a name."""
    workspace.write("trace.bin", STORY.format(text))
    workspace.write("change.diff", CHANGE)
    workspace.write("other.txt", "1 1 enter main\n")
    workspace.tranalyze("trace.bin", "--test", "test_*")


def questions(workspace):
    """Each wants a file as its last argument."""
    refusal = workspace.tranalyze("export", status=2).stderr
    formats = re.findall(r"\w+", refusal.split("one of")[1].replace(" or ", " "))
    return TABLES + OTHERS + [["export", "--format", name] for name in formats]
