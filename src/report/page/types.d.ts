// The data that `Report` writes into the page. States and transitions are the author's, and go by position.

type Status = "covered" | "failed" | "infeasible" | "unknown" | "survived" | "untested";
type Tone = "good" | "bad" | "warn" | "quiet";
type Child = Node | string | number | false | null | undefined | Child[];

interface Data {
  title: string;
  version: string;
  notes: string[];
  states: State[];
  start: number[];
  transitions: Transition[];
  variables: { name: string; initial: string }[];
  moves: Move[];
  tests: Test[];
  suites: Summary[];
  runs: Run[];
  failures: Failure[];
  times: Times[];
  logs: Log[];
  scores: Score[];
  searches: Search[];
}

interface State {
  name: string;
  graph?: string;
  parent?: number;
  requirements?: string[];
}

interface Transition {
  id: string;
  from?: number;
  to: number;
  label: string;
  requirements?: string[];
  status: Status;
  reason?: string;
  count: number;
}

/** A step, written once however often it is taken. */
interface Move {
  transitions: number[];
  /** The states that it passes through, and those that it ends in. */
  passes?: number[];
  reaches: number[];
  action: string;
  expectation: string;
  to: string;
  /** The least and the most time that it lets pass. */
  time?: [number, number];
  /** Variables by position, with their new values. Missing where the data was left out. */
  changes?: [number, string][];
}

interface Trace {
  /** Positions in `moves`. There are fewer than `length` where the end was left out. */
  steps: number[];
  length: number;
}

interface Test extends Trace {
  name: string;
  outcome?: "passed" | "failed" | "inconclusive" | "stopped";
  reason?: string;
  failure?: number;
}

interface Summary {
  tests: number;
  steps: number;
  cost: number;
  lower_bound: number;
  targets: number;
  covered: number;
  infeasible: { target: string; reason: string }[];
  unknown: { target: string; reason: string }[];
}

interface Run {
  shard?: [number, number];
  explored: number;
  stopped?: string;
}

interface Reply {
  output?: string;
  outputs?: string[];
  returns?: unknown;
  took?: number;
  error?: string;
  note?: string;
}

interface Failure extends Trace {
  reason: string;
  kind: string;
  transition?: number;
  test: string;
  step: number;
  reproduced: [number, number];
  replay?: string;
  expected?: {
    output?: string | string[];
    outputs?: string[];
    returns?: Record<string, unknown>;
    expect?: string;
    takes?: [number, number];
  };
  observed: Reply;
}

interface Times {
  transition: string;
  count: number;
  least: number;
  median: number;
  most: number;
  worst: number;
  window: [number, number];
}

interface Entry {
  file: string;
  line: number;
  input: string;
  output?: string;
  duration?: number;
  timestamp?: number;
}

type Missed =
  | { bound: "never" | "output" }
  | { bound: "duration" | "total"; observed: number; low: number; high: number | null }
  | { bound: "sequel"; within: number; observed: number | null };

interface Violation {
  file: string;
  line: number;
  session: string;
  reason: string;
  missed: Missed[];
  events: Entry[];
}

interface Invariant {
  name: string;
  invariant: string;
  verdict: "passed" | "violated" | "unmatched" | "undecided";
  matches: number;
  violations: number;
  undecided: number;
  examples: Violation[];
}

interface Log {
  events: number;
  sessions: number;
  skipped: number;
  invariants: Invariant[];
  model?: {
    explained: number;
    unexplained: number;
    examples: (Entry & { session: string; step: number; reason: string })[];
  };
  warnings: string[];
}

interface Tally {
  mutants: number;
  killed: number;
  survived: number;
  equivalent: number;
  score: number;
}

interface Mutant {
  transition: string;
  from: string;
  fault: string;
  change: string;
  reason?: string;
}

interface Score extends Tally {
  possible: number;
  faults: Record<string, Tally>;
  survivors: Mutant[];
  set_aside: Mutant[];
  false_alarms?: string[];
}

interface Search {
  algorithm: string;
  users: string[];
  mutants: number;
  stop: string;
  generations: { faults: number; fitness?: number }[];
  front: { size: number; faults: number; representativity: number[]; invariants: string[] }[];
  chosen: number;
}

/** A tab. `show` gets the numbers that follow its name in the address. */
interface View {
  name: string;
  title: string;
  count?: number;
  isShown: boolean;
  show(...position: number[]): Child;
}
