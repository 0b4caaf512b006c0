"""What a program may ask of the kernel: resource limits, and a seccomp list of system calls.

Bubblewrap hides the machine. These keep a program away from the other processes in its sandbox,
and from leaving anything behind for the next: to start or signal a process, it must ask
`processes`. `zygote` sets the limits, and `trial` applies the filter to each program.
"""

import ctypes
import errno
import resource
import signal
import struct
from collections.abc import Callable

MEMORY_BYTES = 2 << 30
FILE_BYTES = 16 << 20  # for each file, and for all that is printed
_LIMITS = {
    resource.RLIMIT_DATA: MEMORY_BYTES,
    resource.RLIMIT_AS: 2 * MEMORY_BYTES,  # with the libraries' code and shared mappings
    resource.RLIMIT_FSIZE: FILE_BYTES,
    resource.RLIMIT_STACK: 8 << 20,
    resource.RLIMIT_NOFILE: 256,
    resource.RLIMIT_CORE: 0,
}

# System calls by their x86-64 numbers.
_ALLOWED = {
    "files": "read=0 write=1 open=2 close=3 stat=4 fstat=5 lstat=6 lseek=8 pread=17 pwrite=18 "
    "readv=19 writev=20 access=21 dup=32 dup2=33 sendfile=40 flock=73 fsync=74 fdatasync=75 "
    "truncate=76 ftruncate=77 getdents=78 getcwd=79 chdir=80 fchdir=81 rename=82 mkdir=83 rmdir=84 "
    "creat=85 link=86 unlink=87 symlink=88 readlink=89 umask=95 statfs=137 fstatfs=138 "
    "listxattr=194 llistxattr=195 flistxattr=196 getdents64=217 fadvise=221 openat=257 mkdirat=258 "
    "newfstatat=262 unlinkat=263 renameat=264 readlinkat=267 faccessat=269 dup3=292 statx=332",
    "memory": "mprotect=10 munmap=11 brk=12 mremap=25 msync=26 mincore=27 madvise=28",
    "waiting": "poll=7 pipe=22 select=23 pause=34 nanosleep=35 sendto=44 recvfrom=45 "
    "getsockname=51 socketpair=53 clock_nanosleep=230 epoll_wait=232 epoll_ctl=233 pselect=270 "
    "ppoll=271 epoll_pwait=281 eventfd2=290 epoll_create1=291 pipe2=293",
    "local sockets": "connect=42 accept=43 sendmsg=46 recvmsg=47 shutdown=48 bind=49 listen=50 "
    "getpeername=52 setsockopt=54 getsockopt=55 accept4=288",
    "own processes": "execve=59 wait4=61 getpgrp=111 getpgid=121 set_tid_address=218 waitid=247",
    "own signals": "sigaction=13 sigprocmask=14 sigreturn=15 getitimer=36 alarm=37 setitimer=38 "
    "sigsuspend=130 sigaltstack=131 restart_syscall=219",
    "threads": "sched_yield=24 exit=60 arch_prctl=158 futex=202 exit_group=231 "
    "set_robust_list=273 rseq=334",
    "facts": "getpid=39 uname=63 gettimeofday=96 getrlimit=97 getrusage=98 sysinfo=99 times=100 "
    "getuid=102 getgid=104 geteuid=107 getegid=108 getppid=110 sched_getparam=143 "
    "sched_getscheduler=145 sched_get_priority_max=146 sched_get_priority_min=147 gettid=186 "
    "time=201 sched_getaffinity=204 clock_gettime=228 clock_getres=229 getcpu=309 getrandom=318",
}
# These calls succeed and do nothing. Copying a file needs the first four, but real ones would let
# root change /dev/null. OpenMP needs the next, but a real one could slow the next program down.
# The last two would let a process leave its group.
_IGNORED = (
    "chmod=90 fchmod=91 fchmodat=268 utimensat=280 sched_setaffinity=203 setpgid=109 setsid=112"
)
_FORK, _VFORK, KILL, _SOCKET, _SECCOMP = 57, 58, 62, 41, 317
_NEW_PROCESS = (0x1200011, 0x4111)  # the flags of `clone` in the C library's fork and posix_spawn
_AF_UNIX = 1
_CLONE, _FCNTL, _IOCTL, _MMAP, _PRLIMIT = 56, 72, 16, 9, 302
_CLONE_THREAD, _MAP_STACK = 0x10000, 0x20000
# A smallest stack makes the limit on memory limit threads too. RLIMIT_NPROC would not bind root.
_SMALLEST_STACK = 1 << 20
_FCNTL_COMMANDS = (0, 1, 2, 3, 4, 5, 6, 7, 1030)  # flags, locks and copies; none that sends signals
_IOCTL_REQUESTS = (0x5401, 0x5413, 0x5421, 0x5450, 0x5451)  # is it a terminal; non-blocking; exec
# The C library does without the calls from this number on, if told that they do not exist.
_FIRST_RECENT_CALL = 335

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # offsets in the kernel's `seccomp_data`
_X86_64, _ALLOW, _ERROR = 0xC000003E, 0x7FFF0000, 0x50000
_REFUSE = _ERROR | errno.EPERM
_ASK = 0x7FC00000
_SET_FILTER, _NEW_LISTENER = 1, 8

Step = tuple[int, int, int, int]  # an operation, how far to jump if true and if false, a value


def set_limits() -> bool:
    """False if the machine's own hard limits leave a program less than it should have."""
    for kind, value in _LIMITS.items():
        ceiling = resource.getrlimit(kind)[1]
        allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(kind, (allowed, allowed))
    # Too much output must kill the program: Python would only raise an error that it can catch.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    return all(resource.getrlimit(kind)[0] == value for kind, value in _LIMITS.items())


def prepare_filter() -> Callable[[bool], int | None]:
    """A function that confines the calling process, and whatever it starts, for good.

    If told to, it returns the descriptor on which the process asks to start and signal others.
    Without one, as where a container has taken the only listener, those calls fail with ENOSYS.
    """
    steps = _filter()
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    syscall = ctypes.CDLL(None, use_errno=True).syscall

    def confine(may_ask: bool) -> int | None:
        program = struct.pack("HP", len(steps), ctypes.addressof(code))
        if may_ask and (listener := syscall(_SECCOMP, _SET_FILTER, _NEW_LISTENER, program)) >= 0:
            return int(listener)
        if syscall(_SECCOMP, _SET_FILTER, 0, program):
            raise OSError(ctypes.get_errno(), "seccomp filters are not available")
        return None

    return confine


def _filter() -> list[Step]:
    allow, refuse, ask = _answer(_ALLOW), _answer(_REFUSE), _answer(_ASK)
    threads = [_argument(0), (_IF_ANY_BIT, 0, 1, _CLONE_THREAD), allow]
    no_small_stack = [
        _argument(2),  # a thread's stack starts out with no access, unlike that of posix_spawn
        (_IF_EQUAL, 0, 4, 0),
        _argument(3),
        (_IF_ANY_BIT, 0, 2, _MAP_STACK),
        _argument(1),
        (_IF_AT_LEAST, 0, 1, _SMALLEST_STACK),
        allow,
        refuse,
    ]
    # The new limit is a pointer, which is null if both its halves are 0.
    only_reading = [_argument(2), (_IF_EQUAL, 0, 3, 0), _argument(2, 4), (_IF_EQUAL, 0, 1, 0)]
    return [
        # Loading an argument first stops the kernel from working out every call's answer ahead,
        # which takes longer than a short test.
        _argument(0),
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 1, 0, _X86_64),
        refuse,
        (_LOAD, 0, 0, _NUMBER),
        *_if_among(_numbers(" ".join(_ALLOWED.values())), [allow]),
        *_if_among(_numbers(_IGNORED), [_answer(_ERROR)]),
        *_if_among([_MMAP], no_small_stack),
        *_if_among([_CLONE], [*threads, *_if_among([*_NEW_PROCESS], [ask]), refuse]),
        *_if_among([_FORK, _VFORK, KILL], [ask]),
        *_if_among([_SOCKET], [_argument(0), *_if_among([_AF_UNIX], [allow]), refuse]),
        *_if_among([_PRLIMIT], [*only_reading, allow, refuse]),
        *_if_among([_FCNTL], [_argument(1), *_if_among([*_FCNTL_COMMANDS], [allow]), refuse]),
        *_if_among([_IOCTL], [_argument(1), *_if_among([*_IOCTL_REQUESTS], [allow]), refuse]),
        (_IF_AT_LEAST, 0, 1, _FIRST_RECENT_CALL),
        _answer(_ERROR | errno.ENOSYS),
        refuse,
    ]


def _if_among(values: list[int], then: list[Step]) -> list[Step]:
    """Run `then`, which must end in an answer, if the loaded value is one of `values`."""
    *others, last = values
    jumps = [(_IF_EQUAL, len(others) - place, 0, value) for place, value in enumerate(others)]
    return [*jumps, (_IF_EQUAL, 0, len(then), last), *then]


def _numbers(calls: str) -> list[int]:
    return sorted(int(call.partition("=")[2]) for call in calls.split())


def _argument(index: int, offset: int = 0) -> Step:
    return _LOAD, 0, 0, _ARGUMENTS + 8 * index + offset


def _answer(action: int) -> Step:
    return _RETURN, 0, 0, action
