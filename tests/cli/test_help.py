"""Help, the man page and bash completion, for whatever commands there are."""
import re
import shlex

import pytest
from harness.workspace import TESTS
from sample_traces import columns, report, trace


def commands(workspace):
    names = re.findall(r"^  ([a-z-]+) ", workspace.tranalyze("--help").stdout, re.MULTILINE)
    assert {"top", "diff", "record"} <= set(names)
    return names


def man_page(workspace):
    result = workspace.run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n",
                           workspace.prefix / "share/man/man1/tranalyze.1")
    assert result.stderr == ""
    return result.stdout


def test_every_command_has_an_example_and_is_in_the_man_page(workspace):
    page = man_page(workspace)
    for name in commands(workspace):
        text = workspace.tranalyze(name, "--help").stdout
        assert workspace.tranalyze("help", name).stdout == text
        example = re.search(rf"^Example:\n  (.*tranalyze {name}\b.*)", text, re.MULTILINE)
        assert example and example[1] in page, name
        section = re.search(rf"^   tranalyze {name} .*?Example:", page, re.MULTILINE | re.DOTALL)
        for option in re.findall(r"^  (?:-., )?(--[a-z-]+)", text, re.MULTILINE):
            assert option == "--help" or option in section[0], (name, option)


def test_the_man_page_has_every_variable_of_the_runtime(workspace):
    sources = "".join(path.read_text() for path in (TESTS.parent / "libtrace").glob("*.[ch]"))
    variables = set(re.findall(r'"(LIBTRACE_[A-Z_]+)["=]', sources))
    assert variables and variables <= set(re.findall(r"LIBTRACE_\w+", man_page(workspace))), \
        "describe each in analyzer/manual/tranalyze.1.in"


def test_a_mistyped_command(workspace):
    assert "nearest: top" in workspace.tranalyze("tpo", status=2).stderr
    assert "nearest: replay" in workspace.tranalyze("help", "reply", status=2).stderr
    assert "no such file" in workspace.tranalyze("tpo.bin", status=1).stderr
    workspace.write("tpo", trace(("main", 5)))
    assert "main" in workspace.tranalyze("tpo").stdout


@pytest.mark.parametrize("line, expected", [
    ("call", ["callers", "callees"]),
    ("tr", ["tree", "trace.bin", "trace.db"]),
    ("help adv", ["advise"]),
    ("diff --fa", ["--fail-over"]),
    ("trace.bin --max-f", ["--max-fanout"]),
    ("callers par", ["parse"]),
    ("slow par", ["parse"]),
    ("callers ns::l", ["lex"]),
    ("top --under par", ["parse"]),
    ("top --skip=par", ["parse"]),
    ("top --depth ", []),
    ("callers parse ", []),
    ("record -- ./app --o", []),
])
def test_completion(workspace, line, expected):
    workspace.write("trace.bin", trace(("main", 5, ("parse", 5, ("ns::lex()", 5)))))
    workspace.analyze()
    line = f"tranalyze {line}"
    words = re.findall(r"[:=]+|[^ :=]+", line) + [""] * line.endswith(" ")
    script = f"""
        source "$0"
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)} COMP_CWORD={len(words) - 1}
        COMP_WORDS=({shlex.join(words)})
        _tranalyze tranalyze {shlex.join([words[-1], words[-2]])}
        echo "${{COMPREPLY[@]}}"
    """
    result = workspace.run("bash", "-c", script,
                           workspace.prefix / "share/bash-completion/completions/tranalyze")
    assert sorted(result.stdout.split()) == sorted(expected) and result.stderr == ""


def test_a_short_option_may_touch_its_value(workspace):
    workspace.write("trace.bin", trace(("main", 1, ("-n1", 2), ("f", 3))))
    assert len(workspace.tranalyze("top", "--csv", "-n2").stdout.splitlines()) == 3
    assert len(workspace.tranalyze("top", "--csv", "--skip", "-n1").stdout.splitlines()) == 3
    workspace.tranalyze("trace.bin", "-oone.db")
    assert workspace.tranalyze("trace.bin", "-o", "-otwo.db").stdout.count("-otwo.db: 3 calls") == 1
    assert (workspace / "one.db").exists()
    assert workspace.tranalyze("record", "-oother.bin", "echo", "-oword").stdout == "-oword\n"


def test_repeated_lists_add_up_and_other_options_keep_the_last(workspace):
    workspace.write("trace.bin", trace(("a", 1), ("b", 2), ("c", 3)))
    rows = report(workspace, "top", "--threads", "1", "-n5", "--threads=3", "--rows=5")
    assert columns(rows, "name") == [("c",), ("a",)]
    assert len(report(workspace, "top", "--skip", "a", "--skip=b")) == 1
    assert len(report(workspace, "top", "-n1", "--rows", "2")) == 2
    assert workspace.tranalyze("record", "--threads=1", "--threads=a*", "printenv",
                               "LIBTRACE_THREADS").stdout == "1,a*\n"
