import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { isOutage } from "../api/client";

export interface Answer<T> {
  /** The last value that arrived. It stays while a newer one loads, and if that fails. */
  value?: T;
  error?: Error;
  loading: boolean;
}

/**
 * Loads a value whenever the inputs change. The load before is aborted and its outcome dropped, so a late answer never
 * overwrites a newer one. `publish` shows a value before the load has ended. A change of `source`, such as a model
 * that has learned more, loads again too, but lets the load before end: under a stream of rows, none ever would.
 */
export function useAnswer<T>(
  load: (signal: AbortSignal, publish: (value: T) => void) => Promise<T>,
  inputs: unknown[],
  source?: unknown,
): Answer<T> {
  const [answer, setAnswer] = useState<Answer<T>>({ loading: true });
  const taken = useRef(source);
  if (!answer.loading) taken.current = source;
  // A layout effect sends the request without waiting for the next frame.
  useLayoutEffect(() => {
    const controller = new AbortController();
    const update = (change: Partial<Answer<T>>) => {
      if (!controller.signal.aborted) setAnswer((before) => ({ ...before, error: undefined, ...change }));
    };
    update({ loading: true });
    load(controller.signal, (value) => update({ value })).then(
      (value) => update({ value, loading: false }),
      (error) => update({ error, loading: false }),
    );
    return () => controller.abort();
  }, [...inputs, taken.current]);
  return answer;
}

/** Resolves after a time, unless the signal is aborted first. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    setTimeout(() => (signal.aborted ? reject(signal.reason) : resolve()), milliseconds);
  });
}

/** Reads a value again and again until it is final, and outlasts outages, during which `error` is set. */
export function usePolling<T>(
  read: (signal: AbortSignal) => Promise<T>,
  isFinal: (value: T) => boolean,
  milliseconds: number,
): Answer<T> {
  const [outage, setOutage] = useState<Error>();
  const answer = useAnswer<T>(async (signal, publish) => {
    for (; ; await pause(milliseconds, signal)) {
      try {
        const value = await read(signal);
        setOutage(undefined);
        if (isFinal(value)) return value;
        publish(value);
      } catch (error) {
        if (!isOutage(error as Error)) throw error;
        setOutage(error as Error);
      }
    }
  }, []);
  return { ...answer, error: answer.error ?? outage };
}

export interface Action<T> extends Answer<T> {
  run(work: () => Promise<T>): void;
}

/** The state of something that the user starts. It cannot start again while it runs, so no control need be disabled. */
export function useAction<T>(): Action<T> {
  const [answer, setAnswer] = useState<Answer<T>>({ loading: false });
  const running = useRef(false);
  async function run(work: () => Promise<T>) {
    if (running.current) return;
    running.current = true;
    setAnswer({ loading: true });
    try {
      setAnswer({ value: await work(), loading: false });
    } catch (error) {
      setAnswer({ error: error as Error, loading: false });
    }
    running.current = false;
  }
  return { ...answer, run };
}

/** Calls `then` when a condition becomes true. */
export function useWhen(condition: boolean, then: () => void): void {
  const latest = useRef(then);
  latest.current = then;
  useEffect(() => {
    if (condition) latest.current();
  }, [condition]);
}
