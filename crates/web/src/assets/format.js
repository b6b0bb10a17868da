// Times, lengths of time and numbers, as the visitor's browser writes them.

const UNITS = [
  [86400, "d"],
  [3600, "h"],
  [60, "m"],
  [1, "s"],
];
const DATE_AND_TIME = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "medium" });
// Only the times in our own sentences are meant. Any other may be part of a path or a command.
const UTC_TIME = /(?<=\bdue at )\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z/g;

export function span(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const first = UNITS.findIndex(([size]) => seconds >= size || size === 1);
  const [[size, unit], [partSize, partUnit] = []] = UNITS.slice(first);
  const part = Math.floor((seconds % size) / partSize);
  return `${Math.floor(seconds / size)}${unit}${part ? part + partUnit : ""}`;
}

export function lengthOf(job) {
  return (job.ended ? Date.parse(job.ended) : Date.now()) - Date.parse(job.driverCreated);
}

export function duration(job) {
  return job.driverCreated && span(lengthOf(job));
}

export function localTime(time) {
  const milliseconds = Date.parse(time);
  return Number.isNaN(milliseconds) ? time : DATE_AND_TIME.format(milliseconds);
}

// The operator's messages give times in UTC.
export function withLocalTimes(text) {
  return text.replace(UTC_TIME, localTime);
}

// The shortest form that tells the ticks of an axis of this length apart.
export function axisTime(time, length) {
  const [day, clock] = [
    { month: "short", day: "numeric" },
    { hour: "numeric", minute: "2-digit" },
  ];
  const hours = length / 3_600_000;
  const forms = [
    [0.1, { ...clock, second: "2-digit" }],
    [12, clock],
    [120, { ...day, hour: "numeric" }],
  ];
  return new Date(time).toLocaleString([], forms.find(([longest]) => hours < longest)?.[1] ?? day);
}

export function counted(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

export function percent(share) {
  return `${(100 * share).toFixed(1)}%`;
}

export function seconds(length) {
  if (length >= 10 || length === 0) {
    return span(1000 * Math.round(length));
  }
  return length < 1 ? `${Math.round(1000 * length)}ms` : `${length.toFixed(1)}s`;
}

export function hours(count) {
  return count.toLocaleString([], { maximumSignificantDigits: 3 });
}

export function bytes(count) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(1, count)) / 10), units.length - 1);
  const amount = count / 1024 ** power;
  return `${amount.toFixed(power > 0 && amount < 10 ? 1 : 0)} ${units[power]}`;
}
