//! Runs a kubeconfig's credential plugin.

use std::io::{ErrorKind, IsTerminal};
use std::process::Stdio;
use std::time::Duration;

use firesteel_objects::text::decode_text;
use firesteel_objects::yaml;
use jiff::Timestamp;
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;
use tokio::process::Command;

/// How long a plugin may run. This is long enough to log in with a browser.
const PATIENCE: Duration = Duration::from_secs(300);

/// The status of an ExecCredential.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    pub expiration_timestamp: Option<Timestamp>,
}

pub async fn run(plugin: &ExecConfig) -> Result<Answer, String> {
    let program = plugin.command.as_deref().ok_or("the credential plugin has no command")?;
    let is_interactive = plugin.interactive_mode != Some(ExecInteractiveMode::Never) && std::io::stdin().is_terminal();
    let mut request =
        json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": is_interactive}});
    if let Some(cluster) = plugin.cluster.as_ref().filter(|_| plugin.provide_cluster_info) {
        request["spec"]["cluster"] = json!(cluster);
    }
    let variables = plugin.env.iter().flatten().filter_map(|variable| variable.get("name").zip(variable.get("value")));
    let mut command = Command::new(program);
    command.args(plugin.args.iter().flatten()).envs(variables).env("KUBERNETES_EXEC_INFO", request.to_string());
    command.stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() }).stdout(Stdio::piped());
    // The plugin inherits our standard error, where it may ask the user to log in.
    let finished = async { command.kill_on_drop(true).spawn()?.wait_with_output().await };
    let problem = match tokio::time::timeout(PATIENCE, finished).await {
        Ok(Ok(output)) if output.status.success() => match read(&output.stdout) {
            Some(answer) => return Ok(answer),
            // The output is not quoted, since it may hold the credential.
            None => "printed no ExecCredential with a token or a certificate".to_owned(),
        },
        Ok(Ok(output)) => format!("failed ({})", output.status),
        Ok(Err(error)) if error.kind() == ErrorKind::NotFound => {
            format!("is not installed. {}", plugin.install_hint.as_deref().unwrap_or("Put it on the PATH").trim())
        }
        Ok(Err(error)) => format!("cannot be run: {error}"),
        Err(_) => format!("gave no answer within {PATIENCE:?}"),
    };
    Err(format!("the credential plugin {program} {problem}"))
}

fn read(output: &[u8]) -> Option<Answer> {
    let document = yaml::documents(&decode_text(output).ok()?).ok()?.into_iter().next()?;
    let answer = Answer::deserialize(&document["status"]).ok()?;
    let is_given = |text: &Option<String>| text.as_ref().is_some_and(|text| !text.is_empty());
    (is_given(&answer.token) || is_given(&answer.client_certificate_data)).then_some(answer)
}
