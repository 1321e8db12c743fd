import { batch, signal } from "@preact/signals";
import { hasCode, modelPath, outages, requestJSON, token } from "../api/client";
import type { ModelSummary } from "../api/types";

/** The server's models, or undefined before its first answer. */
export const models = signal<ModelSummary[]>();
export const serverError = signal<Error>();
export const readOnly = signal(false);

/** The outages that the server has answered since. Whatever shows a model reloads when this changes. */
export const recoveries = signal(0);

let latest: Promise<void> | undefined;

/** Reads the list of models. Whatever shows a model reloads when its version here changes. */
export function refreshModels(): Promise<void> {
  const reading: Promise<void> = requestJSON<{ models: ModelSummary[] }>("GET", "v1/models").then(
    (answer) => settle(answer.models, undefined),
    (error) => settle(hasCode(error, "unauthorized") ? undefined : models.value, error),
  );
  function settle(list: ModelSummary[] | undefined, error: Error | undefined) {
    if (latest !== reading) return latest;
    batch(() => {
      models.value = list;
      serverError.value = error;
      if (!error) recoveries.value = outages.value;
    });
  }
  latest = reading;
  return reading;
}

/** Tries a change that cannot succeed, since no model can be named "-": only a read token makes it forbidden. */
async function isReadToken(): Promise<boolean> {
  const error = await requestJSON<undefined>("PATCH", modelPath("-"), { json: {} }).catch((error: Error) => error);
  return hasCode(error, "forbidden");
}

export async function signIn(newToken: string): Promise<void> {
  token.value = newToken;
  readOnly.value = newToken !== "" && (await isReadToken());
  await refreshModels();
}

/** Keeps `models` current, so that others' changes and background fits show up. */
export async function watchServer(): Promise<never> {
  await signIn(token.value);
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    if (!document.hidden && !hasCode(serverError.value, "unauthorized")) await refreshModels();
  }
}
