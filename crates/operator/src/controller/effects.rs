//! Carries out the lifecycle's effects, each by the module that knows its objects.
//!
//! Whatever the API server answers goes into the caches, and the reply is then read from them.

use std::sync::Arc;

use firesteel_api::JobObject;
use firesteel_lifecycle::{Effect, EffectResult, Failure, Job, JobEffect, Pods, PodsEffect, Workload, WorkloadEffect};

use super::Controller;
use super::answer::Answer;
use super::context::PassContext;

impl Controller {
    pub(super) async fn perform(&self, context: &mut PassContext, effect: Effect) -> Answer<EffectResult> {
        let job = &context.job.clone();
        Ok(match effect {
            Effect::Job(effect) => {
                let reply = self.perform_on_job(context, &effect).await?;
                EffectResult::Job(effect, Ok(reply))
            }
            Effect::Pods(effect) => {
                let reply = self.perform_on_pods(context, &effect).await?;
                EffectResult::Pods(effect, Ok(reply))
            }
            Effect::Workload(effect) => {
                let reply = self.perform_on_workload(context, &effect).await?;
                EffectResult::Workload(effect, Ok(reply))
            }
            Effect::History(effect) => {
                let reply = self.keep_history(context, &effect);
                EffectResult::History(effect, Ok(reply))
            }
            Effect::LookUpNamespace => EffectResult::LookUpNamespace(Ok(self.namespace_is_terminating(job).await)),
            Effect::LookUpPodWarning(driver) => {
                let reply = self.look_up_pod_warning(job, &driver).await?;
                EffectResult::LookUpPodWarning(driver, Ok(reply))
            }
            Effect::LookUpStopEvents(driver) => {
                let reply = self.look_up_stop_events(job, &driver).await?;
                EffectResult::LookUpStopEvents(driver, Ok(reply))
            }
            Effect::LookUpTick(asked) => {
                EffectResult::LookUpTick(asked, Ok(self.look_up_tick(&self.whole_object(context).await?, asked).await?))
            }
            Effect::LookUpRunDrivers(run) => {
                let reply = self.look_up_run_drivers(job, &run).await?;
                EffectResult::LookUpRunDrivers(run, Ok(reply))
            }
            Effect::StartRun { tick } => {
                EffectResult::StartRun(tick, Ok(self.start_run(job, &self.whole_object(context).await?, tick).await?))
            }
            Effect::Resize(resize) => {
                let reply = self.resize(job, &cached_object(context)?, &resize).await?;
                EffectResult::Resize(resize, Ok(reply))
            }
            Effect::SizeRetry(setting) => {
                let reply = self.size_retry(&self.whole_object(context).await?, setting).await?;
                EffectResult::SizeRetry(setting, Ok(reply))
            }
            Effect::Sweep(driver) => {
                self.sweep(context, &*cached_object(context)?, driver.as_deref()).await?;
                EffectResult::Sweep(driver, Ok(()))
            }
        })
    }

    async fn perform_on_job(&self, context: &mut PassContext, effect: &JobEffect) -> Answer<Option<Job>> {
        match effect {
            JobEffect::LookUpJob => self.look_up_job(context).await,
            JobEffect::Store { record, notice } => {
                self.store(context, &*cached_object(context)?, record, *notice).await
            }
            JobEffect::StoreSchedule { status, notice } => {
                self.store_schedule(context, &*cached_object(context)?, status, *notice).await
            }
            JobEffect::DropInheritedFinalizer => {
                self.drop_inherited_finalizer(context, &*self.whole_object(context).await?).await
            }
            JobEffect::DeleteJob => self.delete_job(context, &*cached_object(context)?).await,
        }
    }

    async fn perform_on_pods(&self, context: &mut PassContext, effect: &PodsEffect) -> Answer<Pods> {
        let job = &context.job.clone();
        match effect {
            PodsEffect::LookUpPods { with_executors } => Ok(self.look_up_pods_and_parts(job, *with_executors).await?),
            PodsEffect::Launch { attempt, admission } => {
                self.launch(context, &self.whole_object(context).await?, *attempt, admission.as_deref()).await
            }
            PodsEffect::Apply { admission } => {
                self.apply(context, &self.whole_object(context).await?, admission.as_deref()).await
            }
            PodsEffect::DeletePart(part) => self.delete_part(job, part).await,
            PodsEffect::Claim(driver) => self.claim(job, &*cached_object(context)?, driver).await,
            PodsEffect::Release(driver) => self.release(job, driver).await,
            PodsEffect::DeleteDriver { driver, force, if_unchanged } => {
                self.delete_driver(job, driver, *force, *if_unchanged).await
            }
            PodsEffect::StopSidecars(driver) => self.stop_sidecars(job, driver).await,
            PodsEffect::DeleteExecutors(executors) => self.delete_executors(job, executors).await,
        }
    }

    async fn perform_on_workload(
        &self,
        context: &PassContext,
        effect: &WorkloadEffect,
    ) -> Answer<Option<Arc<Workload>>> {
        let job = &context.job;
        match effect {
            WorkloadEffect::LookUpWorkload => self.look_up_workload(job).await,
            WorkloadEffect::RequestAdmission(existing) => {
                self.request_admission(job, &self.whole_object(context).await?, existing.as_deref()).await
            }
            WorkloadEffect::ChangeWorkload(workload, change) => self.change_workload(job, workload, *change).await,
        }
    }

    /// The job's object with its spec, which the cache leaves out of a large one.
    async fn whole_object(&self, context: &PassContext) -> Answer<Arc<JobObject>> {
        let whole = self.with_spec(cached_object(context)?).await?;
        self.keep_spec(&context.job, &whole);
        Ok(whole)
    }
}

/// The job's cached object. If the job is gone, the effect that needs it fails as stale.
fn cached_object(context: &PassContext) -> Answer<Arc<JobObject>> {
    context.object.clone().ok_or(Failure::Stale.into())
}
