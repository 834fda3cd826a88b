//! Has the kernel pause a command at each system call that names a file, so that we can note it.
//!
//! This is seccomp's user notification, which costs a tenth of what ptrace does. It is no sandbox:
//! every call goes on unchanged. If the runner dies, the calls fail, which ends the command.

use std::fs;
use std::io::{self, IoSliceMut};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use nix::errno::Errno;
use nix::libc::{self, c_long, seccomp_notif, seccomp_notif_resp, sock_filter};
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

/// What a system call does with a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// Asks whether it exists.
    Find,
    /// Asks for its size and times too.
    Inspect,
    Read,
    Execute,
    List,
    /// Overwrites the file that the path leads to.
    Write,
    /// Changes that file, and may keep part of it.
    Update,
    /// Makes or removes the directory entry itself.
    Replace,
    /// Renames the directory entry.
    Move,
}

/// Where a call has a path.
#[derive(Clone, Copy)]
enum Operand {
    /// In this argument.
    Path(usize, Access),
    /// In the argument after this one, which is the directory that it is relative to.
    At(usize, Access),
    /// The first argument is an open directory.
    Listed,
}

use Access::*;
use Operand::*;

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xC000_003E;
#[cfg(not(target_arch = "x86_64"))]
const ARCHITECTURE: u32 = 0xC000_00B7;

/// A call without operands hides its files from us.
const CALLS: &[(c_long, &[Operand])] = &[
    (libc::SYS_openat, &[At(0, Read)]),
    (libc::SYS_openat2, &[At(0, Update)]),
    (libc::SYS_newfstatat, &[At(0, Inspect)]),
    (libc::SYS_statx, &[At(0, Inspect)]),
    (libc::SYS_faccessat, &[At(0, Find)]),
    (libc::SYS_faccessat2, &[At(0, Find)]),
    (libc::SYS_readlinkat, &[At(0, Find)]),
    (libc::SYS_chdir, &[Path(0, Find)]),
    (libc::SYS_execve, &[Path(0, Execute)]),
    (libc::SYS_execveat, &[At(0, Execute)]),
    (libc::SYS_getdents64, &[Listed]),
    (libc::SYS_renameat2, &[At(0, Move), At(2, Replace)]),
    (libc::SYS_unlinkat, &[At(0, Replace)]),
    (libc::SYS_mkdirat, &[At(0, Replace)]),
    (libc::SYS_linkat, &[At(0, Read), At(2, Replace)]),
    (libc::SYS_symlinkat, &[At(1, Replace)]),
    (libc::SYS_fchmodat, &[At(0, Update)]),
    (libc::SYS_truncate, &[Path(0, Update)]),
    (libc::SYS_io_uring_setup, &[]),
];

#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: &[(c_long, &[Operand])] = &[
    (libc::SYS_open, &[Path(0, Read)]),
    (libc::SYS_creat, &[Path(0, Write)]),
    (libc::SYS_stat, &[Path(0, Inspect)]),
    (libc::SYS_lstat, &[Path(0, Inspect)]),
    (libc::SYS_access, &[Path(0, Find)]),
    (libc::SYS_readlink, &[Path(0, Find)]),
    (libc::SYS_getdents, &[Listed]),
    (libc::SYS_rename, &[Path(0, Move), Path(1, Replace)]),
    (libc::SYS_renameat, &[At(0, Move), At(2, Replace)]),
    (libc::SYS_unlink, &[Path(0, Replace)]),
    (libc::SYS_rmdir, &[Path(0, Replace)]),
    (libc::SYS_mkdir, &[Path(0, Replace)]),
    (libc::SYS_link, &[Path(0, Read), Path(1, Replace)]),
    (libc::SYS_symlink, &[Path(1, Replace)]),
    (libc::SYS_chmod, &[Path(0, Update)]),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CALLS: &[(c_long, &[Operand])] = {
    const RENAMEAT: c_long = 38;
    &[(RENAMEAT, &[At(0, Move), At(2, Replace)])]
};

fn calls() -> impl Iterator<Item = &'static (c_long, &'static [Operand])> {
    CALLS.iter().chain(OLDER_CALLS)
}

fn filter() -> Vec<sock_filter> {
    // These are offsets into the kernel's `seccomp_data`.
    const NUMBER: u32 = 0;
    const ARCH: u32 = 4;
    const FOURTH_ARGUMENT: u32 = 40;
    let op = |code: u32, k: u32, jt: u8, jf: u8| sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let load = |offset| op(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0);
    let if_equal = |value, skip, or_skip| op(libc::BPF_JMP | libc::BPF_JEQ, value, skip, or_skip);
    let notify = op(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0, 0);
    let allow = op(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0);
    let empty_path = libc::AT_EMPTY_PATH as u32;
    let mut program = vec![
        load(ARCH),
        if_equal(ARCHITECTURE, 1, 0),
        notify,
        load(NUMBER),
        // glibc's fstat is this call with an empty path.
        if_equal(libc::SYS_newfstatat as u32, 0, 4),
        load(FOURTH_ARGUMENT),
        op(libc::BPF_JMP | libc::BPF_JSET, empty_path, 0, 1),
        allow,
        notify,
    ];
    for (number, _) in calls() {
        program.extend([if_equal(*number as u32, 0, 1), notify]);
    }
    program.push(allow);
    program
}

nix::ioctl_readwrite!(receive, b'!', 0, seccomp_notif);
nix::ioctl_readwrite!(respond, b'!', 1, seccomp_notif_resp);
nix::ioctl_write_int_bad!(set_flags, nix::request_code_write!(b'!', 4, 8));

pub struct Listener(OwnedFd);

impl Listener {
    /// Watches the calling thread, for the rest of its life, and all that it starts.
    /// Another thread has to call `serve`.
    pub fn for_this_thread() -> io::Result<Self> {
        let mut filter = filter();
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_mut_ptr(),
        };
        let install = |flags: libc::c_ulong| {
            let flags = flags
                | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
                | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
            let mode = libc::SECCOMP_SET_MODE_FILTER;
            // SAFETY: `program` and the filter that it points to outlive the call.
            Errno::result(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &program) })
        };
        nix::sys::prctl::set_no_new_privs()?;
        // From Linux 5.19, a signal need not interrupt a call while we look at it.
        let fd = install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0))?;
        // SAFETY: the kernel has just made this descriptor for us.
        let fd = unsafe { OwnedFd::from_raw_fd(fd as i32) };
        // From Linux 6.6, this flag keeps the command and us on one core, which is much faster.
        // SAFETY: the request takes a number, and touches no memory.
        let _ = unsafe { set_flags(fd.as_raw_fd(), 1) };
        Ok(Self(fd))
    }

    /// Shows one paused call's paths to `note`, with its process, and lets it go on. Returns false if it has a
    /// path that we cannot tell.
    pub fn serve(&self, mut note: impl FnMut(&str, Access, u32)) -> bool {
        // SAFETY: the structure holds only numbers, and the kernel wants it zeroed.
        let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: `call` is the structure that this request fills.
        if unsafe { receive(self.0.as_raw_fd(), &mut call) }.is_err() {
            return true;
        }
        let is_understood =
            note_paths(&call, &mut |path, access| note(path, access, call.pid)).is_some();
        let mut answer = seccomp_notif_resp {
            id: call.id,
            val: 0,
            error: 0,
            flags: libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
        };
        // SAFETY: `answer` is the structure that this request reads.
        let is_withdrawn = unsafe { respond(self.0.as_raw_fd(), &mut answer) }.is_err();
        is_understood || is_withdrawn
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

fn note_paths(call: &seccomp_notif, note: &mut impl FnMut(&str, Access)) -> Option<()> {
    let (number, args) = (c_long::from(call.data.nr), call.data.args);
    let (_, operands) = calls().find(|(known, _)| *known == number)?;
    if call.data.arch != ARCHITECTURE || operands.is_empty() {
        return None;
    }
    let is_open = matches!(operands, [At(_, Read) | Path(_, Read)]);
    for operand in *operands {
        let (dir, at, access) = match *operand {
            Path(at, access) => (libc::AT_FDCWD, at, access),
            At(at, access) => (args[at] as i32, at + 1, access),
            Listed => {
                note(&directory_of(call.pid, args[0] as i32)?, List);
                continue;
            }
        };
        // Rust's library passes a null path to find out whether statx exists.
        if args[at] == 0 {
            continue;
        }
        let access = match is_open {
            true => access_of_open(args[at + 1] as i32),
            false => access,
        };
        match text_at(call.pid, args[at] as usize)? {
            path if path.is_empty() => {}
            path if path.starts_with('/') => note(&path, access),
            path => note(&format!("{}/{path}", directory_of(call.pid, dir)?), access),
        }
    }
    Some(())
}

fn access_of_open(flags: i32) -> Access {
    if flags & libc::O_DIRECTORY != 0 {
        Find
    } else if flags & libc::O_TRUNC != 0 {
        Write
    } else if flags & (libc::O_ACCMODE | libc::O_CREAT) != 0 {
        Update
    } else {
        Read
    }
}

fn directory_of(pid: u32, fd: i32) -> Option<String> {
    let link = match fd {
        libc::AT_FDCWD => format!("/proc/{pid}/cwd"),
        _ => format!("/proc/{pid}/fd/{fd}"),
    };
    fs::read_link(link)
        .ok()?
        .into_os_string()
        .into_string()
        .ok()
}

fn text_at(pid: u32, address: usize) -> Option<String> {
    const PIECE: usize = 256;
    let mut text = Vec::new();
    while text.len() <= libc::PATH_MAX as usize {
        // An aligned piece cannot reach into a page that is not mapped.
        let base = address + text.len();
        let mut buffer = [0; PIECE];
        let piece = &mut buffer[base % PIECE..];
        let theirs = RemoteIoVec {
            base,
            len: piece.len(),
        };
        let ours = IoSliceMut::new(piece);
        process_vm_readv(Pid::from_raw(pid as i32), &mut [ours], &[theirs]).ok()?;
        let end = memchr::memchr(0, piece);
        text.extend_from_slice(&piece[..end.unwrap_or(piece.len())]);
        if end.is_some() {
            return String::from_utf8(text).ok();
        }
    }
    None
}
