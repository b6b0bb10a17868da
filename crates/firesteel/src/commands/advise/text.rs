//! The text form of `advise`.

use firesteel_insight::Edit;
use firesteel_insight::sizing::{
    Advice, Note, PodSize, RunLine, RunSummary, Saving, Sizing, StageLine, bytes, counted, hours, percent, seconds,
};

use crate::terminal::table::{Cell, Palette, Style, Table, local_time};

const STAGES_SHOWN: usize = 5;
const NAME_CHARACTERS: usize = 48;
const COLUMNS: usize = 60;
const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn describe(sizing: &Sizing) -> String {
    let (run, palette) = (&sizing.shown, Palette::of(&std::io::stdout()));
    let stages = run.stages.iter().take(STAGES_SHOWN).map(stage_row);
    let busiest = format!("BUSIEST {}", seconds(run.timeline.interval_seconds));
    let sections = [
        (row(["", "RESERVED", "USED"]), usage(run)),
        (row(["OVER TIME", &format!("0s to {}", seconds(run.seconds)), &busiest]), over_time(run)),
        (row(["STAGE", "TOOK", "TASKS", "MEDIAN", "LONGEST", "SKEW", "SHUFFLED", "SPILLED", "NAME"]), stages.collect()),
        (
            row(["RUN", "STARTED", "STATUS", "TOOK", "CORE-HOURS", "GIB-HOURS"]),
            sizing.runs.iter().filter(|_| sizing.runs.len() > 1).map(run_row).collect(),
        ),
    ];
    let mut text = heading(sizing, palette);
    for (names, rows) in sections.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        text += &format!("\n{}", Table::new("  ").lay_out(&Vec::from_iter([names].into_iter().chain(rows))));
    }
    text.extend(sizing.advice.iter().map(|advice| piece(advice, run.reserved, palette)));
    if sizing.advice.is_empty() {
        let verdict = if sizing.notes.is_empty() { "No advice: its size fits its work." } else { "No advice." };
        text += &format!("\n{}\n", palette.paint(Style::Bold, verdict));
    }
    let unread = sizing.runs.iter().filter_map(|run| Some(format!("{}: {}", run_name(run), run.problem.as_ref()?)));
    let remarks = sizing.notes.iter().map(note).chain(unread).chain(sizing.gaps.iter().cloned());
    text + &String::from_iter(remarks.map(|remark| format!("\n{}\n", palette.paint(Style::Plain, &remark))))
}

pub fn note(Note { text, settings }: &Note) -> String {
    if settings.is_empty() { text.clone() } else { format!("{text} To get it, set {}.", settings.join(" and ")) }
}

fn row<const N: usize>(cells: [&str; N]) -> Vec<Cell> {
    cells.map(Cell::new).into()
}

fn heading(sizing: &Sizing, palette: Palette) -> String {
    let (run, totals) = (&sizing.shown, &sizing.shown.totals);
    let id = run.application_id.as_deref().unwrap_or("A run");
    let title =
        sizing.job.as_ref().map_or(id.to_owned(), |job| format!("{}, attempt {} ({id})", job.name, job.attempt));
    let version = run.spark_version.as_ref().map(|version| format!("Spark {version}, ")).unwrap_or_default();
    let failed = if totals.failed_tasks > 0 { format!(" ({} failed)", totals.failed_tasks) } else { String::new() };
    let facts = format!(
        "{version}{}{}, {}{failed} in {} on {}",
        seconds(run.seconds),
        if run.finished { "" } else { " so far" },
        counted(totals.tasks, "task"),
        counted(totals.stages, "stage"),
        if run.executor.is_some() { counted(totals.executors, "executor") } else { "the driver".to_owned() },
    );
    format!("{}: {}\n", palette.paint(Style::Bold, &title), palette.paint(Style::Plain, &facts))
}

fn usage(run: &RunSummary) -> Vec<Vec<Cell>> {
    let totals = &run.totals;
    let of_pod = |who: &str, pod: &PodSize| {
        let sizes = [("heap", pod.heap_mib, pod.peak_heap_mib), ("memory", pod.memory_mib, pod.peak_process_mib)];
        sizes.map(|(what, had, peak)| {
            let peak = peak.map(|peak| format!("{peak} MiB at most ({})", percent(peak as f64, had as f64)));
            row([&format!("{who} {what}"), &format!("{had} MiB"), peak.as_deref().unwrap_or("unknown")])
        })
    };
    let share = |part: f64, whole: f64, of: &str| format!("{} ({}{of})", seconds(part), percent(part, whole));
    let traffic = |read: u64, written: u64| format!("{} read, {} written", bytes(read), bytes(written));
    let spill = format!(
        "{} from memory, {} on disk",
        bytes(totals.spilled_from_memory_bytes),
        bytes(totals.spilled_to_disk_bytes)
    );
    let mut rows = vec![
        row(["In all", &amounts(run.reserved), ""]),
        row(["Task time", &seconds(run.slot_seconds), &share(totals.task_seconds, run.slot_seconds, "")]),
    ];
    rows.extend(run.executor.iter().flat_map(|executor| of_pod("Executor", executor)));
    rows.extend(of_pod("Driver", &run.driver));
    rows.extend([
        row(["Garbage collection", "", &share(totals.gc_seconds, totals.run_seconds, " of task time")]),
        row([
            "Spill",
            "",
            if totals.spilled_from_memory_bytes | totals.spilled_to_disk_bytes == 0 { "none" } else { &spill },
        ]),
        row(["Shuffle", "", &traffic(totals.shuffle_read_bytes, totals.shuffle_write_bytes)]),
        row(["Data", "", &traffic(totals.input_bytes, totals.output_bytes)]),
    ]);
    rows
}

/// Slots and tasks have one scale, so that the gap between them is what was idle.
fn over_time(run: &RunSummary) -> Vec<Vec<Cell>> {
    let timeline = &run.timeline;
    let most = |points: &[f64]| points.iter().copied().fold(0.0, f64::max);
    let line = |name: &str, points: &[f64], top: f64| {
        let columns = points.chunks(points.len().div_ceil(COLUMNS).max(1)).map(|chunk| {
            let height = chunk.iter().sum::<f64>() / chunk.len() as f64 / top * (BARS.len() - 1) as f64;
            BARS[(height.ceil() as usize).min(BARS.len() - 1)]
        });
        row([name, &String::from_iter(columns), &format!("{:.0}", most(points).ceil())])
    };
    let top = most(&timeline.slots).max(most(&timeline.tasks));
    let lines = [
        line("Executors", &timeline.executors, most(&timeline.executors)),
        line("Task slots", &timeline.slots, top),
        line("Running tasks", &timeline.tasks, top),
    ];
    lines.into_iter().filter(|_| top > 0.0).collect()
}

fn stage_row(stage: &StageLine) -> Vec<Cell> {
    let attempt = if stage.attempt > 0 { format!(".{}", stage.attempt) } else { String::new() };
    let skew = stage.skew.map_or("-".to_owned(), |skew| format!("{skew:.1}x"));
    vec![
        Cell::new(format!("{}{attempt}", stage.id)),
        Cell::new(seconds(stage.seconds)),
        Cell::new(stage.tasks),
        Cell::new(seconds(stage.median_task_seconds)),
        Cell::new(seconds(stage.longest_task_seconds)),
        if stage.is_skewed { Cell::styled(format!("{skew} skewed"), Style::Waiting) } else { Cell::new(skew) },
        Cell::new(bytes(stage.shuffle_read_bytes.saturating_add(stage.shuffle_write_bytes))),
        Cell::new(bytes(stage.spilled_bytes)),
        Cell::new(String::from_iter(stage.name.chars().take(NAME_CHARACTERS))),
    ]
}

fn run_name(run: &RunLine) -> String {
    let of_job = run.job.as_ref().map(|job| format!("{} #{}", job.name, job.attempt));
    of_job.or(run.application_id.clone()).unwrap_or_default()
}

fn run_row(run: &RunLine) -> Vec<Cell> {
    vec![
        Cell::new(run_name(run)),
        Cell::or_dash(run.started.map(|at| local_time(at, "%F %T"))),
        run.job.as_ref().map_or(Cell::new("-"), |job| Cell::styled(job.status, job.status.into())),
        Cell::or_dash(run.seconds.map(seconds)),
        Cell::or_dash(run.reserved.map(|it| hours(it.core_hours))),
        Cell::or_dash(run.reserved.map(|it| hours(it.gib_hours))),
    ]
}

fn amounts(Saving { core_hours, gib_hours }: Saving) -> String {
    format!("{} core-hours, {} GiB-hours", hours(core_hours), hours(gib_hours))
}

fn piece(advice: &Advice, reserved: Saving, palette: Palette) -> String {
    let Saving { core_hours, gib_hours } = advice.saving;
    let parts = [(core_hours, reserved.core_hours, "core-hours"), (gib_hours, reserved.gib_hours, "GiB-hours")];
    let of_sign = |sign: f64| {
        let changed = parts.iter().filter(|(amount, ..)| amount * sign > 0.0);
        let words = changed
            .map(|(amount, whole, unit)| format!("{} {unit} ({})", hours(amount.abs()), percent(amount.abs(), *whole)));
        Vec::from_iter(Some(Vec::from_iter(words).join(" and ")).filter(|it| !it.is_empty()).map(|it| it + " a run"))
    };
    let edits = advice.edits.iter().map(Edit::in_short).collect();
    let lists =
        [("Evidence:", advice.evidence.clone()), ("Saves:", of_sign(1.0)), ("Costs:", of_sign(-1.0)), ("Set:", edits)];
    let mut text = format!("\n{}\n", palette.paint(Style::Bold, &advice.summary));
    for (name, lines) in lists {
        for (index, line) in lines.iter().enumerate() {
            text += &format!("  {:<9} {}\n", if index == 0 { name } else { "" }, palette.paint(Style::Plain, line));
        }
    }
    text
}
