//! Threads for work whose cost a tenant controls. A namespace has at most one thread, so that its work holds up neither
//! the thread that follows drivers nor any other namespace.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot;

type Task = Box<dyn FnOnce() + Send>;
/// The waiting tasks of each namespace. A namespace has an entry for as long as it has a thread.
type Lines = HashMap<Arc<str>, VecDeque<Task>>;

#[derive(Clone, Default)]
pub struct Workers(Arc<Mutex<Lines>>);

impl Workers {
    /// Runs `work` on the namespace's thread. If it panics, the panic is raised again in the caller.
    pub async fn run<T: Send + 'static>(&self, namespace: &Arc<str>, work: impl FnOnce() -> T + Send + 'static) -> T {
        let (sender, result) = oneshot::channel();
        let task: Task = Box::new(move || {
            if !sender.is_closed() {
                let _ = sender.send(catch_unwind(AssertUnwindSafe(work)));
            }
        });
        match self.lines().entry(namespace.clone()) {
            Entry::Occupied(mut line) => line.get_mut().push_back(task),
            Entry::Vacant(line) => {
                line.insert(VecDeque::from([task]));
                let (workers, namespace) = (self.clone(), namespace.clone());
                tokio::task::spawn_blocking(move || {
                    std::iter::from_fn(|| workers.next(&namespace)).for_each(|task| task())
                });
            }
        }
        match result.await {
            Ok(result) => result.unwrap_or_else(|panic| resume_unwind(panic)),
            // The runtime is shutting down, and is about to drop this task too.
            Err(_) => std::future::pending().await,
        }
    }

    fn next(&self, namespace: &Arc<str>) -> Option<Task> {
        let mut lines = self.lines();
        let task = lines.get_mut(namespace)?.pop_front();
        if task.is_none() {
            lines.remove(namespace);
        }
        task
    }

    fn lines(&self) -> MutexGuard<'_, Lines> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
