use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Kills the commands that it has adopted, and all that they started, when it is dropped.
///
/// The guard is a shell that leads the commands' process group, and kills the group when a pipe
/// from this process closes. So it also works when this process dies of Ctrl-C or `SIGKILL`, where
/// no destructor would run.
#[derive(Debug)]
pub struct Guard(Child);

impl Guard {
    /// Starts the shell.
    pub fn new() -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", "read _; kill -KILL 0"])
            .process_group(0)
            .stdin(Stdio::piped())
            .spawn()
            .map(Self)
    }

    /// Puts `command` into the guard's process group. The command then cannot read from a terminal.
    pub fn adopt<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.process_group(self.0.id() as i32)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // `wait` closes the shell's stdin, which makes the shell kill the group.
        let _ = self.0.wait();
    }
}
