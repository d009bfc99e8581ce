"""Whether `warptop attach` can enter a test's own programs here."""

import os
from pathlib import Path

YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")


def may_attach():
    scope = int(YAMA.read_text()) if YAMA.exists() else 0
    return os.uname().machine == "x86_64" and scope <= (2 if os.geteuid() == 0 else 0)
