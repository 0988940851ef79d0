"""Runs a command so that it cannot hang the suite, fill the disk or leave processes behind."""
import contextlib
import os
import resource
import shlex
import signal
import subprocess

TIMEOUT_SECONDS = 60
LIMITS = {resource.RLIMIT_FSIZE: 1 << 30, resource.RLIMIT_CORE: 0, resource.RLIMIT_STACK: 8 << 20}


@contextlib.contextmanager
def started(command, limits=None, **options):
    """A running command in its own process group, which is killed on leaving the block.

    `limits` maps resource.RLIMIT_* to values; `options` are those of subprocess.Popen.
    """
    def set_limits():
        for kind, value in {**LIMITS, **(limits or {})}.items():
            resource.setrlimit(kind, (value, resource.getrlimit(kind)[1]))
        # A suite run in the background or under nohup ignores these.
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
            signal.signal(number, signal.SIG_DFL)

    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
               "encoding": "utf-8", "errors": "surrogateescape", **options}
    with subprocess.Popen([str(word) for word in command], start_new_session=True,
                          preexec_fn=set_limits, **options) as child:
        try:
            yield child
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


def run(command, status=0, input=None, timeout=TIMEOUT_SECONDS, **options):
    """Runs a command to its end, and fails unless it ends with `status`.

    A status of -N is death by signal N, and None accepts any.
    """
    with started(command, **options) as child:
        stdout, stderr = child.communicate(input, timeout)
    assert status in (None, child.returncode), (
        f"{shlex.join(child.args)} ended with {child.returncode}, not {status}\n"
        f"{(stdout or '')[-2000:]}{(stderr or '')[-2000:]}")
    return subprocess.CompletedProcess(child.args, child.returncode, stdout, stderr)
