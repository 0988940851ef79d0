"""Runs each query of docs/queries.md on a trace whose answers were worked out from its tree."""
import re

import pytest
from harness.workspace import TESTS
from sample_traces import trace

MS = 1000000
PAGE = (TESTS.parent / "docs/queries.md").read_text()
QUERIES = dict(re.findall(r"^### (.*?)\n.*?```sql\n(.*?)```", PAGE, re.MULTILINE | re.DOTALL))

TRACE = trace(
    ("main", 1000,
     ("parse", 2000, *[("lex", 100)] * 30, ("parse", MS, ("lex", 50000))),
     ("emit", 3 * MS, ("lex", 100))),
    ("serve", 500, ("emit", 1000), ("wait", 4 * MS), ("emit", 2 * MS)),
    head=f"thread 1 name=app cpu_ns={4 * MS}\nthread 2 name=pool cpu_ns={2 * MS}\n"
         "function lex file=front.c\nfunction parse file=front.c\nfunction emit file=back.c\n"
         "function wait file=main.c\nfunction serve file=main.c\nfunction main file=main.c\n"
         "function retry file=main.c\n"
) + "4056100 1 enter retry\n4056110 1 unwind 1\n"

ANSWERS = {
    "Where does the time go": "emit,3,5001000 wait,1,4000000 parse,2,1002000",
    "Which source files": "back.c,5001000 main.c,4001510 front.c,1055100",
    "Which functions are usually quick": "lex,50000,1006000",
    "How does a function's time divide": "app,1,3000100 pool,2,2001000",
    "Which threads mostly waited": "pool,33",
    "Who calls": "parse,31 emit,1",
    "What is called in a loop": "parse,lex,15",
    "By which paths": "main;parse;lex,30 main;emit;lex,1 main;parse;parse;lex,1",
    "Which functions recurse": "parse",
    "What runs under": "parse,1002000 lex,53000",
    "Which calls of a function took": "1056000,3000100 4001500,2000000",
    "What was every thread doing": "1,0,main 1,1,emit 2,0,serve 2,1,wait",
    "What was the stack": "main,4056100 parse,1055000 parse,1050000 lex,50000",
    "How does the rate": "0,30 1,1 4,1",
    "What was the longest pause": "4000000",
    "Which calls were skipped": "retry,unwound,1",
}


def test_every_query_has_one_answer():
    assert len(QUERIES) == len(ANSWERS) == PAGE.count("```sql")


@pytest.mark.parametrize("question", QUERIES)
def test_query(workspace, question):
    answer, = [rows for start, rows in ANSWERS.items() if question.startswith(start)]
    workspace.write("trace.bin", TRACE)
    output = workspace.tranalyze("sql", "--csv", QUERIES[question]).stdout
    assert output.splitlines()[1:] == answer.split()
