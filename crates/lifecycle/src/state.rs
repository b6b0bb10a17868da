//! The states of a job.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    Submitted,
    ScheduledToRestart,
    DriverRequested,
    DriverStarted,
    DriverReady,
    InitializedBelowThresholdExecutors,
    RunningHealthy,
    RunningWithPartialCapacity,
    RunningWithBelowThresholdExecutors,
    Suspended,
    Succeeded,
    Failed,
    DriverEvicted,
    SchedulingFailure,
    DriverStartTimedOut,
    DriverReadyTimedOut,
    ExecutorsStartTimedOut,
    TerminatedWithoutReleaseResources,
    ResourceReleased,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The attempt has no driver on record.
    Initial,
    Starting,
    Running,
    /// The attempt is being stopped, or has been, and another will take its place.
    Suspended,
    /// The attempt's outcome is known, and what it created is still there.
    Stopping,
    Retained,
    Released,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuspendReason {
    Spec,
    LostQuota,
    /// The spec was edited, and the job is stopped in order to run again with the new spec.
    Edited,
}

impl State {
    pub const ALL: [Self; 19] = [
        Self::Submitted,
        Self::ScheduledToRestart,
        Self::DriverRequested,
        Self::DriverStarted,
        Self::DriverReady,
        Self::InitializedBelowThresholdExecutors,
        Self::RunningHealthy,
        Self::RunningWithPartialCapacity,
        Self::RunningWithBelowThresholdExecutors,
        Self::Suspended,
        Self::Succeeded,
        Self::Failed,
        Self::DriverEvicted,
        Self::SchedulingFailure,
        Self::DriverStartTimedOut,
        Self::DriverReadyTimedOut,
        Self::ExecutorsStartTimedOut,
        Self::TerminatedWithoutReleaseResources,
        Self::ResourceReleased,
    ];

    pub fn phase(self) -> Phase {
        use State::*;
        match self {
            Submitted | ScheduledToRestart => Phase::Initial,
            DriverRequested | DriverStarted | DriverReady | InitializedBelowThresholdExecutors => Phase::Starting,
            RunningHealthy | RunningWithPartialCapacity | RunningWithBelowThresholdExecutors => Phase::Running,
            Suspended => Phase::Suspended,
            Succeeded | Failed | DriverEvicted | SchedulingFailure => Phase::Stopping,
            DriverStartTimedOut | DriverReadyTimedOut | ExecutorsStartTimedOut => Phase::Stopping,
            TerminatedWithoutReleaseResources => Phase::Retained,
            ResourceReleased => Phase::Released,
        }
    }

    pub fn is_failure(self) -> bool {
        self.phase() == Phase::Stopping && self != Self::Succeeded
    }

    pub fn is_infrastructure_failure(self) -> bool {
        matches!(self, Self::SchedulingFailure | Self::DriverStartTimedOut | Self::ExecutorsStartTimedOut)
    }
}
