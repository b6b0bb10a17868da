//! `firesteel ui`: a read-only page on loopback.

mod ledger;
mod routes;

use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::connect::Target;
use crate::jobs::board::{Board, View};
use crate::jobs::session::Session;
use crate::output;
use ledger::Ledger;
use routes::Site;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    view: View,
    /// The port on 127.0.0.1; 0 takes any that is free
    #[arg(short, long, default_value = "8040")]
    port: u16,
}

pub fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (session, view) = (Session::open(&arguments.view.place, target).await?, &arguments.view);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, arguments.port)).await;
        let listener = listener.with_context(|| format!("cannot listen on port {}; choose another --port", arguments.port))?;
        let (writer, ledger) = watch::channel(Ledger::new());
        let site = Site { session: session.clone(), all_namespaces: view.all_namespaces, ledger };
        output::print(&format!("Serving http://{} until Ctrl-C.\n", listener.local_addr()?))?;
        tokio::select! {
            served = axum::serve(listener, routes::router(Arc::new(site))) => served.context("the page's server stopped")?,
            () = keep_up(&session, view, writer) => {}
        }
        Ok(ExitCode::SUCCESS)
    })
}

async fn keep_up(session: &Session, view: &View, ledger: watch::Sender<Ledger>) {
    let mut board = Board::open(session, view).await;
    let mut changed = Vec::from_iter(board.ids().cloned());
    loop {
        ledger.send_if_modified(|ledger| ledger.enter(&board, changed));
        changed = board.changes().await;
    }
}
