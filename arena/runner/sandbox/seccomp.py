"""The system calls that a sandbox refuses, as a filter for the kernel.

A bot is frozen by SIGSTOP to its process group and held to one core by its affinity. So it must not
leave the group, arrange for a SIGCONT, or choose its cores. The rest keep it from memory that no
limit counts, and from parts of the kernel that no bot needs.
"""

import errno
import platform
import struct
from typing import NamedTuple

from arena.common.errors import Unavailable

_SIGCONT, _CLONE_NEWUSER, _F_SETSIG, _PR_SET_PDEATHSIG = 18, 0x10000000, 10, 1
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_FIRST_X32 = 0x40000000


class _Rule(NamedTuple):
    numbers: tuple[int, int]
    """The call's number on each of the architectures."""
    error: int = errno.ENOSYS
    """The errno to return. 0 pretends that the call worked."""
    tests: tuple[tuple[int, int, int], ...] = ()
    """The rule applies only if each (argument, mask, value) holds."""


def _signalling(numbers: tuple[int, int], argument: int) -> _Rule:
    return _Rule(numbers, 0, ((argument, 0xFFFFFFFF, _SIGCONT),))


_RULES = {
    "setsid": _Rule((112, 157), 0),
    "setpgid": _Rule((109, 154), 0),
    "sched_setaffinity": _Rule((203, 122), 0),
    "kill": _signalling((62, 129), 1),
    "tkill": _signalling((200, 130), 1),
    "tgkill": _signalling((234, 131), 2),
    "rt_sigqueueinfo": _signalling((129, 138), 1),
    "rt_tgsigqueueinfo": _signalling((297, 240), 2),
    "pidfd_send_signal": _signalling((424, 424), 1),
    "clone, with SIGCONT on exit": _Rule((56, 220), errno.EPERM, ((0, 0xFF, _SIGCONT),)),
    "clone, to a namespace": _Rule((56, 220), errno.EPERM, ((0, _CLONE_NEWUSER, _CLONE_NEWUSER),)),
    "fcntl": _Rule((72, 25), errno.EPERM, ((1, 0xFFFFFFFF, _F_SETSIG),)),
    "prctl": _Rule(
        (157, 167), errno.EPERM, ((0, 0xFFFFFFFF, _PR_SET_PDEATHSIG), (1, 0xFFFFFFFF, _SIGCONT))
    ),
    "clone3": _Rule((435, 435)),  # its flags cannot be read here; libraries fall back on clone
    "timer_create": _Rule((222, 107)),
    "mq_open": _Rule((240, 180)),
    "ptrace": _Rule((101, 117)),
    "unshare": _Rule((272, 97)),
    "setns": _Rule((308, 268)),
    "memfd_create": _Rule((319, 279)),
    "memfd_secret": _Rule((447, 447)),
    "shmget": _Rule((29, 194)),
    "msgget": _Rule((68, 186)),
    "semget": _Rule((64, 190)),
    "io_uring_setup": _Rule((425, 425)),
    "userfaultfd": _Rule((323, 282)),
    "perf_event_open": _Rule((298, 241)),
    "bpf": _Rule((321, 280)),
    "add_key": _Rule((248, 217)),
    "request_key": _Rule((249, 218)),
    "keyctl": _Rule((250, 219)),
    "syslog": _Rule((103, 116)),
    # Local, IPv4 and IPv6 sockets stay in the network namespace. A virtual machine's do not.
    "socket": _Rule((41, 198), errno.EAFNOSUPPORT, ((0, 0xFFFFFFFF, 40),)),
}


def program() -> bytes:
    """Return the filter as classic BPF. Raises Unavailable on an unknown architecture.

    The filter reads `struct seccomp_data`: the number, the architecture, then the arguments.
    """
    if (machine := platform.machine()) not in _ARCHITECTURES:
        raise Unavailable(f"The sandbox works on x86_64 and aarch64, not on {machine}.")
    column = list(_ARCHITECTURES).index(machine)
    refuse = (_RETURN, 0, 0, _FAIL | errno.ENOSYS)
    code = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, _ARCHITECTURES[machine]), refuse]
    code += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _FIRST_X32), refuse]
    for rule in _RULES.values():
        block = [(_RETURN, 0, 0, _FAIL | rule.error)]
        for argument, mask, value in rule.tests:
            load = (_LOAD, 0, 0, 16 + 8 * argument)
            block = [load, (_AND, 0, 0, mask), (_IF_EQUAL, 0, len(block), value), *block]
        code += [(_LOAD, 0, 0, 0), (_IF_EQUAL, 0, len(block), rule.numbers[column]), *block]
    code.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in code)
