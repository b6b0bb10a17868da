//! Containers' names, images and ports.

use std::collections::HashSet;

use super::formats::{Format, PORT_NAME, PROTOCOL};
use super::{At, Checker, Problem, Seen};

impl<'a> Checker<'a> {
    pub(super) fn containers(&mut self, spec: &At<'a>) {
        let volumes = HashSet::from_iter(spec.items("volumes").map(|volume| volume.get("name").text()));
        let is_on_host = spec.value["hostNetwork"] == true;
        let (mut names, mut host_ports) = (Seen::new(), Seen::new());
        for (list, is_init) in [("containers", false), ("initContainers", true)] {
            for container in spec.items(list) {
                let (name, image) = (container.get("name"), container.get("image"));
                self.required(&name, Format::dns_label("a container's name"));
                self.unique(&mut names, &name, name.text(), "container name");
                if image.text().is_empty() {
                    self.add(&image, Problem::Incomplete("is required; name the container's image".to_owned()));
                } else if image.text().trim() != image.text() {
                    self.refuse(&image, "has a space or a line break at its start or end; remove it");
                }
                if is_init {
                    // Init containers run one at a time, so they may share a port of the host.
                    host_ports.clear();
                }
                self.ports(&container, is_on_host, is_init, &mut host_ports);
                self.mounts(&container, &volumes);
                self.variables(&container);
                self.resources(&container.get("resources"));
            }
        }
    }

    fn ports(&mut self, container: &At<'a>, is_on_host: bool, is_init: bool, host_ports: &mut Seen<'a>) {
        let mut names = Seen::new();
        for port in container.items("ports") {
            let [name, protocol, own, host] =
                ["name", "protocol", "containerPort", "hostPort"].map(|key| port.get(key));
            self.optional(&name, PORT_NAME);
            self.unique(&mut names, &name, name.text(), "port name");
            self.optional(&protocol, PROTOCOL);
            let [own_number, host_number] = [&own, &host].map(|at| at.value.as_i64().unwrap_or(0));
            for (at, number, lowest) in [(&own, own_number, 1), (&host, host_number, 0)] {
                if !(lowest..=65535).contains(&number) {
                    self.refuse(at, "must be a port between 1 and 65535");
                }
            }
            let (at, number) = if is_on_host && host_number == 0 { (&own, own_number) } else { (&host, host_number) };
            if is_on_host && !is_init && number != own_number {
                self.refuse(&host, "must equal containerPort on the host's network; remove it");
            }
            if number != 0 {
                let protocol = Some(protocol.text()).filter(|given| !given.is_empty()).unwrap_or("TCP");
                let address = format!("{}:{number}/{protocol}", port.get("hostIP").text());
                self.unique(host_ports, at, address.strip_prefix(':').unwrap_or(&address).to_owned(), "host port");
            }
        }
    }
}
