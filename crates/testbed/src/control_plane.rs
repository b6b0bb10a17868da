//! A real etcd, API server and controller manager, on loopback and with no need for root.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::prelude::*;
use http::Method;
use serde_json::json;

use crate::namespaces::{NODE_ADDRESS, Namespaces};
use crate::{Kube, Process, Scratch, chart, free_port, poll, provision, stdout_of};

/// The namespace of the release whose cluster-wide rights [`ControlPlane::operator_kubeconfig`] has.
const OPERATOR_NAMESPACE: &str = "default";

pub struct ControlPlane {
    pub kube: Kube,
    pub url: String,
    api_server: Mutex<Option<Process>>,
    _controllers: Process,
    etcd: Mutex<Option<Process>>,
    site: Site,
}

/// Where a control plane's programs run.
pub(crate) struct Site {
    pub namespaces: Option<Namespaces>,
    pub folder: Scratch,
    programs: PathBuf,
    etcd_url: String,
    api_port: u16,
}

impl ControlPlane {
    pub fn start(crds: &str) -> Result<Self> {
        Self::start_at(Scratch::new()?, None, crds)
    }

    pub(crate) fn start_at(folder: Scratch, namespaces: Option<Namespaces>, crds: &str) -> Result<Self> {
        let programs = provision::programs("control-plane")?.join("bin");
        let site = Site {
            namespaces,
            folder,
            programs,
            etcd_url: format!("http://127.0.0.1:{}", free_port()),
            api_port: free_port(),
        };
        site.make_certificates()?;
        let outside_port = site.namespaces.as_ref().map_or(Ok(site.api_port), |inside| inside.relay(site.api_port))?;
        let url = format!("https://127.0.0.1:{outside_port}");
        site.write_kubeconfig("kubeconfig-inside", &format!("https://127.0.0.1:{}", site.api_port), None)?;
        site.write_kubeconfig("kubeconfig-operator", &url, Some(&chart::account(OPERATOR_NAMESPACE)))?;
        let kube = Kube::connect(Some(&site.write_kubeconfig("kubeconfig", &url, None)?), None)?;

        let etcd = site.start_etcd()?;
        let api_server = site.start_api_server(&kube)?;
        // The garbage collector looks for new kinds only twice a minute, so it starts after them.
        kube.install_crds(crds)?;
        crate::until("the first namespace exists", || kube.get(&format!("/api/v1/namespaces/{OPERATOR_NAMESPACE}")));
        chart::grant(&kube, OPERATOR_NAMESPACE, json!({"kueue": {"enabled": true}}))?;
        let controllers = site.start_controller_manager()?;
        let [api_server, etcd] = [api_server, etcd].map(|process| Mutex::new(Some(process)));
        Ok(Self { kube, url, api_server, _controllers: controllers, etcd, site })
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.file("kubeconfig")
    }

    pub fn operator_kubeconfig(&self) -> PathBuf {
        self.file("kubeconfig-operator")
    }

    /// The path of one of the control plane's files, such as `ca.crt`, `admin.crt` or `admin.key`.
    pub fn file(&self, name: &str) -> PathBuf {
        self.site.folder.path().join(name)
    }

    pub fn kubectl(&self) -> Command {
        let mut kubectl = Command::new(self.site.programs.join("kubectl"));
        kubectl.env("KUBECONFIG", self.kubeconfig()).arg("--cache-dir").arg(self.file("kubectl-cache"));
        kubectl
    }

    pub fn helm(&self) -> Command {
        let mut helm = chart::helm();
        helm.env("KUBECONFIG", self.kubeconfig()).env("HOME", self.site.folder.path());
        helm
    }

    /// A command that runs inside the test node, if there is one, and so can reach its pods and Services.
    pub fn command_inside(&self, program: &Path) -> Command {
        self.site.command(program)
    }

    /// Makes the images of an archive available to pods. This needs a test node.
    pub fn load_image(&self, archive: &Path) -> Result<()> {
        let mut ctr = self.site.command(Path::new("ctr"));
        stdout_of(ctr.args(["--namespace=k8s.io", "images", "import"]).arg(archive), "").map(drop)
    }

    /// Kills the API server, calls `meanwhile`, and starts another on the same data.
    pub fn restart_api_server(&self, meanwhile: impl FnOnce()) {
        let mut api_server = self.api_server.lock().unwrap();
        *api_server = None;
        meanwhile();
        *api_server = Some(self.site.start_api_server(&self.kube).unwrap());
    }

    /// Copies etcd's data, with etcd and the API server down meanwhile.
    pub fn take_snapshot(&self) {
        self.with_etcd_down("cp -a etcd snapshot");
    }

    /// Takes the cluster back to the snapshot, resource versions included.
    pub fn restore_snapshot(&self) {
        self.with_etcd_down("rm -r etcd && cp -a snapshot etcd");
    }

    fn with_etcd_down(&self, script: &str) {
        self.restart_api_server(|| {
            let mut etcd = self.etcd.lock().unwrap();
            *etcd = None;
            stdout_of(self.site.command(Path::new("sh")).args(["-c", script]), "").unwrap();
            *etcd = Some(self.site.start_etcd().unwrap());
        });
    }

    /// Runs `openssl` in the folder of [`Self::file`].
    pub fn openssl(&self, arguments: &str) {
        self.site.openssl(arguments).unwrap();
    }

    pub(crate) fn site(&self) -> &Site {
        &self.site
    }
}

impl Site {
    pub fn command(&self, program: &Path) -> Command {
        let mut command =
            self.namespaces.as_ref().map_or_else(|| Command::new(program), |inside| inside.command(program));
        command.current_dir(self.folder.path()).env("FOLDER", self.folder.path());
        command
    }

    /// Starts a program, with its log in the folder. `flags` are split at white space.
    pub fn start(&self, program: &Path, flags: &str) -> Result<Process> {
        let log = self.folder.path().join(program.file_name().unwrap()).with_extension("log");
        // Collecting garbage less often leaves small machines more time for the tests. Without the limit, the
        // benchmark's 300 hostile objects take the API server past 19 GiB.
        let tuning = [("GOGC", "300"), ("GOMEMLIMIT", "15GiB")];
        Process::start(self.command(program).envs(tuning).args(flags.split_whitespace()), &log)
    }

    pub fn start_own(&self, program: &str, flags: &str) -> Result<Process> {
        self.start(&self.programs.join(program), flags)
    }

    fn start_etcd(&self) -> Result<Process> {
        let (clients, peers) = (&self.etcd_url, free_port());
        self.start_own(
            "etcd",
            &format!(
                "--data-dir=etcd --unsafe-no-fsync --listen-client-urls={clients} --advertise-client-urls={clients}
                 --listen-peer-urls=http://127.0.0.1:{peers}"
            ),
        )
    }

    fn start_api_server(&self, kube: &Kube) -> Result<Process> {
        let exposure = match self.namespaces {
            Some(_) => format!("--bind-address=0.0.0.0 --advertise-address={NODE_ADDRESS}"),
            // A loopback address may not be published as an endpoint.
            None => "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none".to_owned(),
        };
        // This etcd is too old for WatchList. Both IP families are served, so that IPv6 Services pass.
        let flags = format!(
            "{exposure} --secure-port={} --etcd-servers={} --feature-gates=WatchList=false
             --service-cluster-ip-range=10.96.0.0/16{} --allow-privileged
             --tls-cert-file=server.crt --tls-private-key-file=server.key --client-ca-file=ca.crt
             --service-account-issuer=https://kubernetes.default.svc
             --service-account-key-file=ca.key --service-account-signing-key-file=ca.key
             --kubelet-client-certificate=admin.crt --kubelet-client-key=admin.key
             --kubelet-preferred-address-types=InternalIP --authorization-mode=RBAC
             --enable-admission-plugins=OwnerReferencesPermissionEnforcement",
            self.api_port,
            self.etcd_url,
            if self.namespaces.is_some() { "" } else { ",fd00:96::/112" },
        );
        let server = self.start_own("kube-apiserver", &flags)?;
        let is_ready = || kube.send(Method::GET, "/readyz", None).ok().filter(|(status, _)| *status == 200);
        poll(Duration::from_secs(120), is_ready)
            .with_context(|| format!("the API server did not start:\n{}", server.log_tail()))?;
        Ok(server)
    }

    fn start_controller_manager(&self) -> Result<Process> {
        // The pod collector would remove the pods that tests bind to a node that does not exist.
        self.start_own(
            "kube-controller-manager",
            "--kubeconfig=kubeconfig-inside --leader-elect=false --secure-port=0 --kube-api-qps=500 --kube-api-burst=1000
             --service-account-private-key-file=ca.key --root-ca-file=ca.crt --flex-volume-plugin-dir=plugins
             --controllers=*,-pod-garbage-collector-controller",
        )
    }

    /// The keys are RSA, since Spark's client cannot read an elliptic-curve key in PKCS#8.
    fn make_certificates(&self) -> Result<()> {
        let signed =
            "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=serverAuth,clientAuth";
        let names =
            format!("-addext subjectAltName=IP:127.0.0.1,IP:{NODE_ADDRESS},IP:10.96.0.1,DNS:kubernetes.default.svc");
        for (name, details) in [
            ("ca", "-subj /CN=testbed".to_owned()),
            ("server", format!("-subj /CN=kube-apiserver {signed} {names}")),
            ("admin", format!("-subj /O=system:masters/CN=admin {signed}")),
        ] {
            self.openssl(&format!(
                "req -x509 -newkey rsa:2048 -noenc -days 30 -keyout {name}.key -out {name}.crt {details}"
            ))?;
        }
        Ok(())
    }

    fn openssl(&self, arguments: &str) -> Result<String> {
        let mut openssl = Command::new(self.programs.join("openssl"));
        stdout_of(openssl.args(arguments.split(' ')).current_dir(self.folder.path()), "")
    }

    fn write_kubeconfig(&self, name: &str, url: &str, acts_as: Option<&str>) -> Result<PathBuf> {
        let data = |file: &str| std::fs::read(self.folder.path().join(file)).map(|pem| BASE64_STANDARD.encode(pem));
        let cluster = json!({"server": url, "certificate-authority-data": data("ca.crt")?});
        let user = json!({"client-certificate-data": data("admin.crt")?, "client-key-data": data("admin.key")?, "as": acts_as});
        Ok(self.folder.write(name, kubeconfig(cluster, user)))
    }
}

pub fn kubeconfig(cluster: serde_json::Value, user: serde_json::Value) -> String {
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "testbed",
        "clusters": [{"name": "testbed", "cluster": cluster}],
        "users": [{"name": "testbed", "user": user}],
        "contexts": [{"name": "testbed", "context": {"cluster": "testbed", "user": "testbed"}}],
    });
    serde_saphyr::to_string(&config).unwrap()
}
