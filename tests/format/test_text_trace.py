"""The text trace as input, and `dump`."""
import gzip
import os
import resource

import pytest

from harness import rebuilt

CLEAN = """\
100 1 enter main
250 1 enter parse(char const*, int)
300 worker enter décode
400 worker tailcall décode
400 worker enter emit
500 worker leave emit
900 1 leave parse(char const*, int)
"""
CALLS = ["1: main 100..900 150 unfinished", "1:   parse 250..900 650 return",
         "worker: décode 300..500 100 tailcall", "worker:   emit 400..500 100 return"]


def analyze(workspace, text):
    workspace.write("input.txt", text)
    return workspace.analyze(trace="input.txt")


def refusal(workspace, content):
    workspace.write("input.txt", content)
    result = workspace.tranalyze("input.txt", status=1)
    [line] = result.stderr.splitlines()
    assert line.startswith("tranalyze: input.txt: ") and line.isprintable()
    assert not (workspace / "input.db").exists()
    return line


@pytest.mark.parametrize("text", [
    CLEAN,
    CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r"),
    CLEAN.replace("\n", " \t\n\n  "),
    CLEAN.replace(" enter ", "\t \tENTER\t").replace("leave", "Leave"),
    "\ufeff# a comment\n" + CLEAN,
    "\ufeff" + CLEAN.rstrip(),
], ids=["clean", "crlf", "cr", "blanks", "tabs and capitals", "comment", "no last line end"])
def test_reads_text_as_people_save_it(workspace, text):
    assert rebuilt.calls(analyze(workspace, text)) == CALLS


def test_a_number_is_a_tid_and_a_word_a_name(workspace):
    database = analyze(workspace, CLEAN)
    assert database.rows("SELECT tid, name, start_ns FROM threads ORDER BY id") == [
        (1, None, 100), (None, "worker", 300)]


def test_a_calls_id_is_its_line(workspace):
    database = analyze(workspace, "# first\n" + CLEAN)
    assert database.rows("SELECT id FROM kept_calls ORDER BY id") == [(2,), (3,), (4,), (6,)]


def test_times_since_1970_count_from_the_earliest(workspace):
    epoch = 1_800_000_000 * 10**9
    database = analyze(workspace, f"{epoch + 50} 1 enter a\n{epoch + 70} 1 leave a\n"
                                  f"{epoch} 2 enter b\n{epoch + 1} 2 leave b\n")
    assert rebuilt.calls(database) == ["1: a 50..70 20 return", "2: b 0..1 1 return"]


def test_lines_cross_the_edges_of_what_is_read_at_once(workspace):
    long_name = "x" * 700_000
    lines = [f"{time} 1 {keyword} f{time % 7}\n" for time in range(30_000)
             for keyword in ("enter", "leave")]
    lines += [f"30000 1 enter {long_name}\n", f"30001 1 leave {long_name}\n"]
    calls = analyze(workspace, "".join(lines)).calls()
    assert calls.pop(long_name) == 1
    assert calls == {f"f{rest}": len(range(rest, 30_000, 7)) for rest in range(7)}


@pytest.mark.parametrize("line, words", [
    ("1.5 1 enter f", "'1.5' is not a time"),
    ("-5 1 enter f", "'-5' is not a time"),
    ("99999999999999999999999 1 enter f", "is not a time"),
    (f"{2**59} 1 enter f", "9 years"),
    ("20,1,enter,f", "is not a time"),
    ("20 1", "too few fields"),
    ("20 1 enter", "name is missing"),
    ("20 1 exit f", "'exit' is not a keyword"),
    ("20 1 \x1b[2J f", "\\033[2J"),
    ("9 1 leave main", "time goes back within the thread, from 10 to 9"),
    ("20 1 enter a\0b", "NUL"),
    ("20 1 unwind all", "'all' is not a number"),
    ("20 1 inherit 10 f", "hop"),
    ("20 1 gap 5", "'5' is more"),
    ("time thread event name", "'time' begins no line"),
    ("thread 1 colour=red", "'colour' is not a field"),
    ("thread 1 tid=x", "'x' is not a value that tid takes"),
    ('thread 1 name="open', "quote"),
    ("thread 1 process=2", "before its first event"),
    ("thread 2 creator=3", "'3' is no thread"),
    ("function main file=a.c", "line 1 already"),
    ("anomaly odd", "'odd' is not"),
])
def test_a_wrong_line_is_named(workspace, line, words):
    message = refusal(workspace, f"10 1 enter main\n\n{line}\n30 1 leave main\n")
    assert "line 3: " in message and words in message


def test_nothing_follows_a_threads_end(workspace):
    assert "line 2: '1' is a thread that has ended" in refusal(workspace, "1 1 end\n2 1 enter f\n")


def test_an_endless_line_is_refused(workspace):
    assert "line 1: it is longer than the limit" in refusal(workspace, "1 1 enter " + "x" * 2**24)


@pytest.mark.parametrize("content, words", [
    (b"\x7fELF\2\1\1" + bytes(100), "ELF"),
    (gzip.compress(CLEAN.encode(), mtime=0), "gunzip"),
    (b"Ftrace!\0\4\0\0\0", "uftrace"),
    (b'{"traceEvents": []}', "JSON"),
    (CLEAN.encode("utf-16"), "iconv -f UTF-16 "),
    (CLEAN.encode("utf-16-be"), "iconv -f UTF-16BE"),
    (bytes(5000), "unknown kind"),
    (b"\x1b[32m100\x1b[0m 1 enter main\n", "line 1: '\\033[32m100"),
    (b"# nothing\n\n", "only comments"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_foreign_file_is_called_what_it_is(workspace, content, words):
    assert words in refusal(workspace, content)


def test_dump_uses_plain_lines_where_they_suffice(workspace):
    workspace.write("input.txt", CLEAN)
    assert workspace.tranalyze("dump", "input.txt").stdout == CLEAN


def test_dump_keeps_odd_and_equal_names_apart(workspace):
    database = analyze(workspace, b"""
        function one signature=helper file=a.c line=3
        function two signature=helper file="b c.c" line=9
        function three signature=" two\\nlines \\"and\\" \\\\ "
        thread t name="pool \\t1" tid=7
        thread u tid=7
        1 t enter one\n2 t enter two\n3 t enter three\n4 t enter bell\a\xff\n5 u enter helper
        """)
    assert database.value("SELECT count(*) FROM functions WHERE signature = 'helper'") == 3
    assert database.value("SELECT count(*) FROM functions WHERE signature = ?",
                          ' two\nlines "and" \\ ') == 1
    text = rebuilt.check_dump(workspace, "input.txt", database)
    assert all(line.isprintable() for line in text.splitlines())


BUSY_PROGRAM = """
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static jmp_buf landing;
static ucontext_t home, away;
static char fiber_stack[65536];

static void leaf(void) {}
static void jump(void) { longjmp(landing, 1); }
static void in_fiber(void) { leaf(); swapcontext(&away, &home); leaf(); }
static void *in_thread(void *unused)
{
    for (int i = 0; i < 30000; i++)
        leaf();
    pthread_exit(unused);
}
static void crash(void) { abort(); }

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    if (!setjmp(landing))
        jump();
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = fiber_stack, .ss_size = sizeof fiber_stack};
    away.uc_link = &home;
    makecontext(&away, in_fiber, 0);
    swapcontext(&home, &away);
    swapcontext(&home, &away);
    if (fork() == 0)
        crash();
    wait(NULL);
    return 3;
}
"""


def test_dump_of_a_real_run_reads_back_the_same(workspace):
    workspace.write("app.c", BUSY_PROGRAM)
    workspace.trace(workspace.compile("app.c", flags=["-O0"]), status=3)
    database = workspace.analyze("--max-fanout=0")
    assert database.calls()["leaf"] == 30002
    text = rebuilt.check_dump(workspace, "trace.bin", database, "--max-fanout=0")
    assert text.count(" enter leaf\n") == 30002


@pytest.mark.memory
def test_memory_does_not_grow_with_the_file(workspace):
    with open(workspace / "input.txt", "w") as text:
        for _ in range(100):
            text.write("5 1 enter a_function_with_a_long_name\n"
                       "5 1 leave a_function_with_a_long_name\n" * 10_000)
    with open(os.devnull, "w") as nowhere:
        workspace.tranalyze("dump", "input.txt", stdout=nowhere,
                            limits={resource.RLIMIT_DATA: 48 << 20})
