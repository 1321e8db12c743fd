/** A JSON object keyed by users' names. Read it with `own`, and take order from the model, never from its keys. */
export type ByName<T> = Readonly<Record<string, T>>;

/** Looks a name up without finding what objects inherit, such as "constructor". */
export function own<T>(object: ByName<T> | undefined, name: string): T | undefined {
  return object && Object.hasOwn(object, name) ? object[name] : undefined;
}

export type Table = number[][];

export interface Prior {
  alpha?: number | number[] | Table;
  bdeu?: number;
  learned?: true;
}

/** Where a table comes from. */
export interface TableSource {
  prior?: Prior;
  table?: Table;
  strength?: number | number[];
  fixed?: boolean;
}

export type Kind = "chance" | "decision" | "utility";

export interface NodeDefinition extends TableSource {
  name: string;
  kind?: Kind;
  /** The server leaves out a utility node's; `withStates` makes them an empty list. */
  states: string[];
  parents?: string[];
  previous?: string[];
  initial?: TableSource;
  utilities?: number[];
  position?: number[];
  latent?: boolean;
  cuts?: number[];
  description?: string;
}

export interface NodePatch extends Partial<NodeDefinition> {
  name: string;
  rename_states?: ByName<string>;
  carry?: number;
}

export interface Patch {
  strength?: number;
  remove?: string[];
  rename?: ByName<string>;
  add?: NodePatch[];
  nodes?: NodePatch[];
}

export interface Failure {
  code: string;
  detail: string;
  node?: string;
  column?: string;
  /** The parameter or field that would settle it. */
  option?: string;
}

export interface ModelSummary {
  name: string;
  version: number;
  rows: number;
}

export interface Model extends ModelSummary {
  nodes: NodeDefinition[];
  prior?: Prior;
  strength?: number;
  keep_rows?: boolean;
  pending_rows: number;
  fit?: { converged: boolean; stale: boolean };
}

export type Interval = [lower: number, upper: number];

export type Marginals = ByName<ByName<number>>;

export interface QueryAnswer {
  marginals: Marginals;
  standard_errors?: Marginals;
  unidentified?: string[];
  expected_utility?: number;
  log_evidence?: number | null;
  intervals?: ByName<ByName<Interval | null>>;
}

/** A table whose estimates may not exist. */
export type Estimates = ((number | null)[] | null)[];

export interface TableReport {
  counts: Table;
  alpha: Table | null;
  probabilities: Estimates;
  lower?: Estimates | null;
  upper?: Estimates | null;
}

export interface Receipt {
  version: number;
  rows: number;
  incomplete_rows: number;
  pending_rows: number;
  ignored_columns: string[];
  unknown_cells?: ByName<number>;
  added_states?: ByName<string[]>;
  skipped_lines?: number[];
  job?: Job;
}

export interface Losses {
  accuracy: number | null;
  log_loss: number | null;
  brier: number | null;
  rmse?: number | null;
}

export interface Evaluation extends Losses {
  rows: number;
  unlabelled_rows: number;
  impossible_rows: number;
  baseline: Losses;
  auc: ByName<number | null>;
  roc?: ByName<[falsePositives: number, truePositives: number][]>;
  confusion: ByName<ByName<number>>;
  calibration: { probability: number | null; accuracy: number | null; rows: number }[];
}

export interface JobResult {
  iterations?: number;
  converged?: boolean;
  log_likelihood?: (number | null)[];
  final_log_likelihood?: number | null;
  network?: { nodes: NodeDefinition[] };
  score?: number;
  rows?: number;
  columns?: ByName<{ use: "states" | "binned" | "skipped"; reason?: string }>;
  evaluation?: Evaluation;
}

export interface Job {
  id: string;
  kind: string;
  model?: string;
  state: "queued" | "running" | "done" | "failed" | "cancelled";
  progress: number;
  created_at: string;
  result?: JobResult | null;
  error?: Failure | null;
}
