// Every change to a model's definition goes through here, so that it can be undone and overwrites nobody.
import { signal } from "@preact/signals";
import { hasCode, modelPath, requestBlob, requestJSON } from "../api/client";
import { readModel, withStates } from "../api/models";
import type { Model, Patch } from "../api/types";
import { models, refreshModels } from "../state/server";
import { amount } from "../ui/format";

type Headers = Record<string, string>;

export interface Step {
  title: string;
  /** The model as the step left it. */
  after: Model;
  /** Given if taking it back also takes back what was learned since: the rows that the model then has. */
  rows?: number;
  revert(headers: Headers): Promise<unknown>;
}

const mostSteps = 30;

/** What this tab can undo, oldest first. */
const steps = signal<Step[]>([]);

export function lastStep({ name }: Model): Step | undefined {
  return steps.value.findLast(({ after }) => after.name === name);
}

/** All of a model that learning leaves alone. */
function definitionOf({
  version: _version,
  rows: _rows,
  pending_rows: _pending,
  fit: _fit,
  ...definition
}: Model): string {
  return JSON.stringify(definition);
}

export function overtaken(): Error {
  return new Error(
    "Somebody else has changed this model meanwhile, so nothing was changed. Look at it, and try again.",
  );
}

/**
 * Writes on the present version of a model, if its definition is one of those expected. Rows and fits change the
 * version too, so one that slips in between is no reason to give up.
 */
async function guarded<T>(name: string, expected: Model[], write: (current: Model, headers: Headers) => Promise<T>) {
  try {
    for (let attempt = 1; ; attempt++) {
      const current = await readModel(name);
      if (!expected.map(definitionOf).includes(definitionOf(current))) throw overtaken();
      try {
        return await write(current, { "If-Match": `"${current.version}"` });
      } catch (error) {
        if (!hasCode(error as Error, "precondition_failed")) throw error;
        if (attempt === 30)
          throw new Error("Rows arrive too fast for this change to fit in. Pause them, or edit a copy.");
      }
    }
  } finally {
    void refreshModels();
  }
}

const patch = async (name: string, json: Patch, headers: Headers) =>
  withStates(await requestJSON<Model>("PATCH", modelPath(name), { json, headers }));

async function create({ name }: Model, title: string, { add }: Patch): Promise<Step> {
  // With its rows kept, a model can gain arrows after it has learned.
  const json = { name, nodes: add, keep_rows: true };
  const after = withStates(await requestJSON<Model>("POST", "v1/models", { json }));
  await refreshModels();
  return { title, after, rows: 0, revert: (headers) => requestJSON("DELETE", modelPath(name), { headers }) };
}

/**
 * Patches the model that the user has seen. A function is given the model as it is by then. Without an `inverse`, undo
 * restores a backup, which also brings back the counts that the patch cost.
 */
export async function change(seen: Model, title: string, wanted: Patch | ((current: Model) => Patch), inverse?: Patch) {
  const { name } = seen;
  const patchFor = (current: Model) => (typeof wanted === "function" ? wanted(current) : wanted);
  let backup: { rows: number; file: Blob } | undefined;
  async function write(current: Model, headers: Headers): Promise<Step> {
    const json = patchFor(current);
    if (!inverse) backup ??= { rows: current.rows, file: await requestBlob("GET", modelPath(name, "/export"), {}) };
    const file = backup?.file;
    const revert = (headers: Headers) =>
      inverse
        ? patch(name, inverse, headers)
        : requestJSON("POST", "v1/models", { file, headers, query: { name, replace: "true" } });
    return { title, after: await patch(name, json, headers), rows: backup?.rows, revert };
  }
  if (seen.version === 0 && !models.value?.some((model) => model.name === name)) {
    const first = await create(seen, title, patchFor(seen));
    steps.value = [...steps.value.filter(({ after }) => after.name !== name), first];
    return;
  }
  // The page may not yet show this tab's own last change.
  const own = lastStep(seen)?.after;
  const step = await guarded(name, own && own.version > seen.version ? [seen, own] : [seen], write);
  steps.value = [...steps.value, step].slice(-mostSteps);
}

export async function undo(step: Step): Promise<void> {
  const { after, rows } = step;
  let agreed = false;
  await guarded(after.name, [after], async (current, headers) => {
    const question = `The model has gone from ${amount(rows ?? 0)} to ${amount(current.rows)} rows since. Undo that too?`;
    agreed ||= rows === undefined || current.rows === rows || confirm(question);
    if (!agreed) return;
    await step.revert(headers);
    steps.value = steps.value.filter((other) => other !== step);
  });
}
