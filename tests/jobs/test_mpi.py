"""Each rank gets a trace of its own, and `ranks` finds the slow one."""
import json
from pathlib import Path

import pytest

from harness import outside

# Shared memory and the loopback interface only.
OPEN_MPI = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_plm": "isolated",
            "OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_mpi_yield_when_idle": "1",
            "OMPI_MCA_btl_vader_single_copy_mechanism": "none"}


def traces(workspace):
    return sorted(path.name for path in workspace.folder.glob("*.bin*"))


def ranks_of(workspace, trace):
    return workspace.analyze(trace=trace).rows("SELECT DISTINCT rank FROM processes")


@pytest.mark.parametrize("ranks, mode, before, after", [
    (8, "linked", [], []), (8, "preload", [], ["tranalyze", "record", "--"]),
    (2, "preload", ["tranalyze", "record", "--"], [])], ids=["linked", "record", "around"])
def test_the_slow_rank_of_an_mpi_job(workspace, ranks, mode, before, after):
    flags = workspace.run(outside.program("mpicc"), "--showme").stdout.split()[1:]
    program = workspace.compile(Path(__file__).with_name("ring.c"), mode=mode,
                                flags=[flag for flag in flags if flag.startswith("-I")],
                                link=[flag for flag in flags if not flag.startswith("-I")])
    slow = ranks - 3 if ranks > 2 else 1
    run = workspace.run(*before, outside.program("mpirun"), "--oversubscribe", "-n", str(ranks),
                        *after, program, str(slow), env=OPEN_MPI, timeout=120)
    assert "libtrace" not in run.stderr and "tranalyze" not in run.stderr
    assert traces(workspace) == [f"trace.{rank}.bin" for rank in range(ranks)]
    merged = workspace.tranalyze(*traces(workspace), "-o", "job.db")
    assert "tranalyze ranks job.db" in merged.stdout and merged.stderr == ""
    assert workspace.database("job.db").calls() == {
        "main": ranks, "compute": 5 * ranks, "exchange": 5 * ranks}
    assert f"Rank {slow} lags" in workspace.tranalyze("ranks", "job.db").stdout
    rows = {row["name"]: row for row in
            json.loads(workspace.tranalyze("ranks", "job.db", "--json").stdout)}
    assert rows["compute"]["lagging_rank"] == rows["exchange"]["lagging_rank"] == slow
    assert rows["exchange"]["role"] == "waits"


@pytest.mark.usefixtures("rank")
@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                      "SLURM_PROCID"])
def test_each_launcher_s_variable(workspace, variable):
    workspace.run("./program", env={"SLURM_PROCID": "0", variable: "12"})
    assert traces(workspace) == ["trace.12.bin"]
    assert ranks_of(workspace, "trace.12.bin") == [(12,)]


@pytest.mark.usefixtures("rank")
@pytest.mark.parametrize("stem, env", [("trace", {}), ("run", {"LIBTRACE_OUTPUT": "run.bin"})])
def test_a_launcher_under_a_traced_parent(workspace, stem, env):
    run = workspace.run("./program", "PMI_RANK=0 ./program && PMI_RANK=1 ./program ./program",
                        env=env)
    assert run.stderr == ""
    assert traces(workspace) == [f"{stem}.0.bin", f"{stem}.1.bin", f"{stem}.bin"]
    assert ranks_of(workspace, f"{stem}.bin") == [(None,)]
    assert workspace.analyze(trace=f"{stem}.1.bin").calls()["main"] == 2


@pytest.mark.usefixtures("rank")
def test_ranks_never_share_a_name(workspace):
    for number in "012":
        workspace.tranalyze("record", "-o", "x.bin", "./program", env={"PMI_RANK": number})
    assert traces(workspace) == ["x.1.bin", "x.2.bin", "x.bin"]
