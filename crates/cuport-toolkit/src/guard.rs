use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Kills the commands that it has adopted, and all that they started, when it is dropped.
///
/// It is a shell that leads their process group and reads a pipe from this process. So it also acts
/// on Ctrl-C and on SIGKILL, where no handler here would run.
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

    /// `command` will not be able to read from a terminal.
    pub fn adopt<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.process_group(self.0.id() as i32)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // Waiting closes the pipe.
        let _ = self.0.wait();
    }
}
