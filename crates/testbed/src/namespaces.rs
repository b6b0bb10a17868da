//! The Linux namespaces in which a test's node runs, apart from the machine's own network.

use std::fs::File;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use crate::{Process, Scratch, poll};

pub(crate) const NODE_ADDRESS: &str = "10.244.0.1";
const PATIENCE: Duration = Duration::from_secs(120);

/// Private network, mount, PID and host-name namespaces. Dropping them ends all that runs inside.
pub(crate) struct Namespaces {
    holder: Process,
    search_path: String,
}

impl Namespaces {
    pub fn create(folder: &Scratch, programs: &Path) -> Result<Self> {
        let search_path =
            format!("{}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", programs.display());
        let mut unshare = Command::new("unshare");
        unshare.args(["--net", "--mount", "--pid", "--uts", "--fork", "--mount-proc", "--kill-child", "bash"]);
        unshare.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/node/init.sh")).arg(folder.name());
        unshare.env("PATH", &search_path);
        let mut holder = Process::start(&mut unshare, &folder.path().join("init.log"))?;
        poll(PATIENCE, || (holder.log().ends_with("ready\n") || holder.exit_status().is_some()).then_some(()));
        ensure!(
            holder.log().ends_with("ready\n"),
            "cannot make the node's namespaces; in a container, it must be privileged:\n{}",
            holder.log()
        );
        Ok(Self { holder, search_path })
    }

    fn file(&self, kind: &str) -> String {
        format!("/proc/{}/ns/{kind}", self.holder.id())
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new("nsenter");
        for (flag, kind) in [("net", "net"), ("mount", "mnt"), ("uts", "uts"), ("pid", "pid_for_children")] {
            command.arg(format!("--{flag}={}", self.file(kind)));
        }
        // nsenter would keep the working folder of the outer mount namespace.
        command
            .args(["sh", "-c", "cd \"$FOLDER\" && exec \"$@\"", "sh"])
            .arg(program)
            .env_clear()
            .env("PATH", &self.search_path);
        command
    }

    /// Forwards a port of our loopback to `port` on the namespace's, and returns it.
    pub fn relay(&self, port: u16) -> Result<u16> {
        let (listener, network) = (TcpListener::bind("127.0.0.1:0")?, File::open(self.file("net"))?);
        let outside_port = listener.local_addr()?.port();
        std::thread::spawn(move || {
            move_into_link_name_space(network.as_fd(), Some(LinkNameSpaceType::Network)).unwrap();
            for outside in listener.incoming().flatten() {
                if let Ok(inside) = TcpStream::connect(("127.0.0.1", port)) {
                    pump(&outside, &inside);
                    pump(&inside, &outside);
                }
            }
        });
        Ok(outside_port)
    }
}

fn pump(from: &TcpStream, to: &TcpStream) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    std::thread::spawn(move || {
        let _ = to.set_nodelay(true).and_then(|()| std::io::copy(&mut from, &mut to));
        let _ = to.shutdown(Shutdown::Both);
    });
}
