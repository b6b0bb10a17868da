//! `firesteel ui`.

use std::net::Ipv4Addr;
use std::process::ExitCode;

use anyhow::{Context, Result};
use firesteel_client::Target;
use tokio::net::TcpListener;

use crate::flags::job::ManyJobs;
use crate::terminal::output;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    jobs: ManyJobs,
    /// The port to listen on at 127.0.0.1; 0 picks a free one
    #[arg(short, long, default_value = "8040")]
    port: u16,
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let jobs = arguments.jobs.place.connect(target).await?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, arguments.port)).await;
    let listener =
        listener.with_context(|| format!("cannot listen on port {}; choose another --port", arguments.port))?;
    output::print(&format!("Serving http://{} until Ctrl-C.\n", listener.local_addr()?))?;
    firesteel_web::serve(listener, jobs, arguments.jobs.view()).await.context("the page's server stopped")?;
    Ok(ExitCode::SUCCESS)
}
