// The data that Go writes for the page. Trials are numbered from 1, and a column's index is one less.

export interface Run {
  name: string;
  /** Says where and when it ran. */
  origin: string;
  state: "finished" | "unfinished" | "running" | "imported" | "stopped" | "searched";
  objective: string;
  maximize: boolean;
  /** Set when the job's clock is a model. */
  replayed: boolean;
  brief: Brief;
  progress: Step[];
  standings: Standing[];
  effects: Effect[];
  effectsCaveat: string;
  roofline: RooflinePoint[];
  roofNotes: string[];
  /** The two metrics to start with, if any two vary. */
  front?: Goal[];
  failures: Cause[];
  tables: Table[];
  trials: Trials;
}

export interface Brief {
  tiles: { label: string; value: string; note: string; doubtful: boolean }[];
  winner: string;
  warnings: string[];
  facts: { label: string; lines: string[] }[];
}

export interface Step {
  trial: number;
  elapsed_s: number;
  value: number;
}

export interface Standing {
  roles: string[];
  trial: number;
  value: number;
  interval: [number, number];
  samples: number;
  /** The settings in which it is unlike the winner. */
  differences: string;
}

export interface Effect {
  parameter: string;
  share: number;
  levels: { label: string; trials: number; best: number; median: number }[];
}

/** A figure that is not known is left out. */
export interface RooflinePoint {
  role: string;
  intensity?: number;
  gflops?: number;
  peak_gflops?: number;
  peak_bandwidth?: number;
}

export interface Goal {
  metric: string;
  maximize: boolean;
}

export interface Cause {
  status: string;
  count: number;
  /** Reads "where tile is 64", or is empty. */
  where: string;
  trial: number;
  message: string;
  log: string;
}

export interface Table {
  title: string;
  heading: string[];
  rows: string[][];
}

/** A column of few distinct values. An index of -1 is no value. */
export interface Coded<T> {
  values: T[];
  index: number[];
}

export interface Param extends Coded<string> {
  name: string;
}

export interface Metric extends Goal {
  values: (number | null)[];
  varies: boolean;
}

export interface Trials {
  status: Coded<string>;
  /** The first metric is the objective. */
  metrics: Metric[];
  elapsed: number[];
  params: Param[];
  /** A failure's message and log, or what else there is to say of a trial. */
  remarks: Coded<{ message: string; log: string }>;
  /** The trials that worked but miss a requirement. */
  unmet: number[];
}

/** What the live page is sent. A run that has not changed is null. */
export interface Update {
  version: number;
  done: boolean;
  runs: (Run | null)[];
}

/** A part of the page. Its controls outlive updates. */
export interface Section {
  element: HTMLElement;
  show(run: Run): void;
}
