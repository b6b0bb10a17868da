//! A whole one-node cluster that runs real pods, inside namespaces of its own. Needs root.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::control_plane::Site;
use crate::namespaces::{NODE_ADDRESS, Namespaces};
use crate::{ControlPlane, Process, Scratch, is_root, poll, provision, stdout_of};

const PATIENCE: Duration = Duration::from_secs(120);
const USUAL_FREE_MEMORY: &str = "100Mi";

pub struct Node {
    kubelet: Mutex<Process>,
    _components: Vec<Process>,
    pub control_plane: ControlPlane,
}

impl Node {
    /// The node has an image for each of `spark_versions`, under the official image's names.
    pub fn start(crds: &str, spark_versions: &[&str], mut progress: impl FnMut(&str)) -> Result<Self> {
        ensure!(is_root(), "running a kubelet needs root");
        let programs = provision::programs("node")?;
        let images: Vec<PathBuf> =
            ["pause"].iter().chain(spark_versions).map(|name| provision::image(name)).collect::<Result<_>>()?;
        let folder = Scratch::new()?;
        write_configuration(&folder, &programs);

        progress("Starting etcd and the API server");
        let namespaces = Namespaces::create(&folder, &programs)?;
        let control_plane = ControlPlane::start_at(folder, Some(namespaces), crds)?;
        let site = control_plane.site();

        progress("Starting containerd and loading the images");
        let containerd = site.start(Path::new("containerd"), "--config=containerd.toml")?;
        let ctr = || site.command(Path::new("ctr"));
        poll(PATIENCE, || stdout_of(ctr().arg("version"), "").ok())
            .with_context(|| format!("containerd did not start:\n{}", containerd.log_tail()))?;
        images.iter().try_for_each(|image| control_plane.load_image(image))?;

        progress("Starting the kubelet, the scheduler and DNS");
        let kubelet = start_kubelet(site, USUAL_FREE_MEMORY)?;
        let scheduler =
            site.start_own("kube-scheduler", "--kubeconfig=kubeconfig-inside --leader-elect=false --secure-port=0")?;
        let dns = site.start(Path::new("coredns"), "-conf Corefile")?;
        // The zeros keep kube-proxy from tuning the machine's own connection tracking.
        let proxy = site.start(
            Path::new("kube-proxy"),
            "--kubeconfig=kubeconfig-inside --oom-score-adj=0 --conntrack-max-per-core=0
             --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0",
        )?;
        await_untainted(&control_plane, &kubelet)?;
        let _components = vec![scheduler, dns, proxy, containerd];
        Ok(Self { kubelet: Mutex::new(kubelet), _components, control_plane })
    }

    /// While `meanwhile` runs, the kubelet wants more free memory than there is, and so evicts every pod.
    /// The threshold is a soft one, since a hard one would leave the node no memory to allocate.
    pub fn under_pressure(&self, meanwhile: impl FnOnce()) {
        self.restart_kubelet("1Pi");
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(meanwhile));
        self.restart_kubelet(USUAL_FREE_MEMORY);
        await_untainted(&self.control_plane, &self.kubelet.lock().unwrap()).unwrap();
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }

    fn restart_kubelet(&self, free_memory: &str) {
        let mut kubelet = self.kubelet.lock().unwrap();
        // The kubelet is a child of the process that entered the namespaces.
        kubelet.kill_group();
        *kubelet = start_kubelet(self.control_plane.site(), free_memory).unwrap();
    }
}

fn start_kubelet(site: &Site, free_memory: &str) -> Result<Process> {
    let folder = site.folder.path().to_string_lossy();
    let template = include_str!("../node/kubelet.yaml").replace("@CGROUP@", site.folder.name());
    site.folder.write("kubelet.yaml", template.replace("@FOLDER@", &folder).replace("@FREE_MEMORY@", free_memory));
    let flags = format!("--config=kubelet.yaml --kubeconfig=kubeconfig-inside --node-ip={NODE_ADDRESS}");
    site.start(Path::new("kubelet"), &flags)
}

/// Waits for the node to lose its taints, which it has while it is new or under pressure.
fn await_untainted(control_plane: &ControlPlane, kubelet: &Process) -> Result<()> {
    let takes_pods = || control_plane.kube.get("/api/v1/nodes/node").filter(|node| node["spec"]["taints"].is_null());
    poll(PATIENCE, takes_pods).map(drop).with_context(|| format!("the node is not ready:\n{}", kubelet.log_tail()))
}

fn write_configuration(folder: &Scratch, programs: &Path) {
    for (name, template) in [
        ("containerd.toml", include_str!("../node/containerd.toml")),
        ("cni/10-pods.conflist", include_str!("../node/pods.conflist")),
        ("Corefile", include_str!("../node/Corefile")),
    ] {
        let filled = template
            .replace("@FOLDER@", &folder.path().to_string_lossy())
            .replace("@PROGRAMS@", &programs.to_string_lossy());
        folder.write(name, filled);
    }
}
