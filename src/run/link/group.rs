//! A command and all that it starts, which must not outlive this process, however that ends.

use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// How long processes have between being asked to end and being killed.
const GRACE: Duration = Duration::from_secs(1);

pub struct Group {
    pub child: Child,
    /// Leads the process group, and signals it when its input has a line or is closed. Since the system closes that
    /// input when this process dies, not even SIGKILL leaves an adapter behind.
    #[cfg(unix)]
    warden: Child,
}

impl Group {
    /// Runs a command line through the shell, with its three streams piped.
    #[cfg(unix)]
    pub fn spawn(line: &str, variables: &[(&str, String)]) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;

        const WARDEN: &str = "trap '' TERM; read _; kill -TERM 0; read _ || sleep 1; kill -KILL 0";
        let mut warden = Command::new("/bin/sh");
        warden.args(["-c", WARDEN]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let warden = warden.process_group(0).spawn()?;
        let child = piped(Command::new("/bin/sh").args(["-c", line]).process_group(warden.id() as i32), variables)?;
        Ok(Self { child, warden })
    }

    /// Runs a command line through the shell, with its three streams piped.
    #[cfg(windows)]
    pub fn spawn(line: &str, variables: &[(&str, String)]) -> io::Result<Self> {
        use std::os::windows::process::CommandExt;

        Ok(Self { child: piped(Command::new("cmd").arg("/C").raw_arg(line), variables)? })
    }

    /// How the command ended, if it does so in time.
    pub fn wait(&mut self, patience: Duration) -> Option<ExitStatus> {
        let began = Instant::now();
        loop {
            match self.child.try_wait() {
                Ok(None) if began.elapsed() < patience => {
                    std::thread::sleep((began.elapsed() / 8).clamp(Duration::from_micros(200), super::GLANCE));
                }
                status => return status.ok().flatten(),
            }
        }
    }

    /// First asks every process to end, and then kills them.
    #[cfg(unix)]
    fn signal(&mut self) {
        use std::io::Write;

        let _ = self.warden.stdin.as_mut().map(|orders| orders.write_all(b"\n"));
    }

    #[cfg(windows)]
    fn signal(&mut self) {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &self.child.id().to_string()]).output();
    }

    /// Ends every process. `has_ended` tells whether those that this one cannot wait for are gone.
    pub fn end(&mut self, has_ended: impl Fn() -> bool) {
        let began = Instant::now();
        self.signal();
        self.wait(GRACE);
        while !has_ended() && began.elapsed() < GRACE {
            std::thread::sleep(Duration::from_micros(500));
        }
        self.signal();
        let _ = self.child.kill();
        let _ = self.child.wait();
        #[cfg(unix)]
        let _ = self.warden.wait();
    }
}

fn piped(command: &mut Command, variables: &[(&str, String)]) -> io::Result<Child> {
    command.envs(variables.iter().cloned()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
}
