import { signal } from "@preact/signals";
import type { Failure } from "./types";

/** The bearer token, or "". It lasts as long as the tab, and never enters the address. */
export const token = signal(sessionStorage.getItem("token") ?? "");
token.subscribe((value) => sessionStorage.setItem("token", value));

/** A failed request. The message is the problem's `detail`. */
export class ApiError extends Error {
  readonly code: string;
  constructor(readonly failure: Failure) {
    super(failure.detail);
    this.code = failure.code;
  }
}

/** Counts the requests that found the server away, so that the page can load again what they missed. */
export const outages = signal(0);

/** Whether the same request may well succeed later. */
export function isOutage(error: Error | undefined): boolean {
  return hasCode(error, "unreachable") || hasCode(error, "unavailable");
}

/** A value for `Idempotency-Key`. */
export function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

export function hasCode(error: Error | undefined, code: string): boolean {
  return error instanceof ApiError && error.code === code;
}

export interface Call {
  /** Empty values are left out, and a list repeats its parameter. */
  query?: Record<string, string | string[]>;
  headers?: Record<string, string>;
  json?: object;
  file?: Blob;
  signal?: AbortSignal;
  onProgress?: (fraction: number) => void;
}

export function authorization(): Record<string, string> {
  return token.value ? { Authorization: `Bearer ${token.value}` } : {};
}

/** Sends a request and returns the body of its 2xx answer. It uses XMLHttpRequest, as fetch has no upload progress. */
function send<T>(method: string, path: string, call: Call, type: "json" | "blob"): Promise<T> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    function fail(failure: Failure) {
      const error = new ApiError(failure);
      if (isOutage(error)) outages.value++;
      reject(error);
    }
    request.open(method, path + queryString(call.query ?? {}));
    request.responseType = type;
    const headers = { "Content-Type": "application/json", ...authorization(), ...call.headers };
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => call.onProgress?.(event.loaded / event.total);
    request.onload = () => (request.status < 300 ? resolve(request.response) : problemOf(request).then(fail));
    request.onerror = () => fail({ code: "unreachable", detail: "The server did not answer. Is it still running?" });
    request.onabort = () => fail({ code: "aborted", detail: "Cancelled." });
    call.signal?.addEventListener("abort", () => request.abort());
    request.send(call.file ?? (call.json && JSON.stringify(call.json)));
  });
}

function queryString(query: Record<string, string | string[]>): string {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const text = new URLSearchParams(pairs.filter(([, value]) => value !== "")).toString();
  return text && `?${text}`;
}

async function problemOf(request: XMLHttpRequest): Promise<Failure> {
  const body = request.response;
  const problem = body instanceof Blob ? await new Response(body).json().catch(() => null) : body;
  if (problem?.code) return problem;
  // A proxy's error page is no problem document.
  const code = request.status >= 502 ? "unreachable" : "";
  return { code, detail: `The server answered with status ${request.status}.` };
}

export function requestJSON<T>(method: string, path: string, call: Call = {}): Promise<T> {
  return send(method, path, call, "json");
}

export function requestBlob(method: string, path: string, call: Call): Promise<Blob> {
  return send(method, path, call, "blob");
}

/** Paths are relative, so the page also works under a proxy's prefix. */
export function modelPath(name: string, route = ""): string {
  return `v1/models/${encodeURIComponent(name)}${route}`;
}

/** Posts a question about a model. */
export function ask<T>(model: { name: string }, route: string, json: object, signal: AbortSignal): Promise<T> {
  return requestJSON<T>("POST", modelPath(model.name, route), { json, signal });
}

/** Makes a request that starts a job answer at once. */
export const respondAsync = { Prefer: "respond-async" };
