//! Runs a child so that, to whoever started the command, it seems to be the command.

#![expect(unsafe_code, reason = "the standard library sends no signals")]

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitCode, ExitStatus};

use anyhow::Result;
use signal_hook::consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

/// Starts a child that dies with this process.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    // SAFETY: the closure makes one system call, which takes no pointer.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        })
    }
    .spawn()
}

/// Waits for a child, and meanwhile passes signals on to it.
pub fn wait(mut child: Child) -> Result<ExitStatus> {
    let caught = [SIGCHLD, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(caught)?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        // What the terminal sends, the child gets too.
        let sent_by_a_process = |info: &libc::siginfo_t| info.si_code <= 0;
        for info in signals.wait().filter(sent_by_a_process) {
            // SAFETY: the child has not been waited for, so the id is still its own.
            unsafe { libc::kill(child.id().cast_signed(), info.si_signo) };
        }
    }
}

/// Dies of the signal that the child died of, or else gives its exit code.
pub fn end_like(status: ExitStatus) -> Result<ExitCode> {
    if let Some(signal) = status.signal() {
        signal_hook::low_level::emulate_default_handler(signal)?;
    }
    Ok(status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}
