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

export interface NodeDefinition {
  name: string;
  states: string[];
  parents?: string[];
  latent?: boolean;
  prior?: Prior;
  table?: Table;
  strength?: number | number[];
  fixed?: boolean;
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
  pending_rows: number;
  fit?: { converged: boolean; stale: boolean };
}

export type Interval = [lower: number, upper: number];

export interface QueryAnswer {
  version: number;
  marginals: ByName<ByName<number>>;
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
  job?: Job;
}

export interface JobResult {
  iterations?: number;
  converged?: boolean;
  log_likelihood?: (number | null)[];
  final_log_likelihood?: number | null;
  network?: { nodes: NodeDefinition[] };
  score?: number;
}

export interface Job {
  id: string;
  kind: string;
  model?: string;
  state: "queued" | "running" | "done" | "failed" | "cancelled";
  progress: number;
  created_at: string;
  result?: JobResult | null;
  error?: { detail: string } | null;
}
