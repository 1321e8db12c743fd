import { type Signal, signal, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { type Call, newKey } from "../api/client";
import { checkReadable } from "../api/files";
import { explain, type Remedy } from "../api/problems";
import { type Fields, fieldsOf, Once } from "./fields";
import { Problem } from "./Problem";

/** The part of a request that carries the file. */
export interface Transfer extends Call {
  file: File;
  /** The same for every attempt with one dropped file, as an Idempotency-Key must be. */
  key: string;
}

interface Props<T> {
  id: string;
  prompt: string;
  kinds: string;
  disabled?: boolean;
  /** Fields that always show. */
  children?: ComponentChildren;
  /** Fields that few files need. */
  options: ComponentChildren;
  send(transfer: Transfer, fields: Fields): Promise<T>;
  /** `alone` says that no other file came with this one. */
  outcome(value: T, alone: boolean): ComponentChildren;
}

/** One try to send a file. */
interface Attempt<T> {
  file: File;
  key: string;
  options: string;
  controller: AbortController;
  /** The share that has been sent, or undefined while it waits for its turn. */
  sent: Signal<number | undefined>;
  end: Signal<{ value: T; error?: undefined } | { error: Error } | undefined>;
}

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

/** The options that are set, in the words of their labels. */
function optionsIn(form: HTMLFormElement): string {
  const set = [...form.querySelectorAll<Control>(".options [name]")].filter(({ value }) => value.trim());
  const texts = set.map((control) => {
    const value = control instanceof HTMLSelectElement ? control.selectedOptions[0]?.text : control.value;
    return `${control.previousElementSibling?.textContent}: ${value?.trim().replaceAll("\n", " | ")}`;
  });
  return texts.join("; ");
}

/** A form that sends files in turn, as soon as they are dropped or chosen. A refused one can be sent again. */
export function Upload<T>({ id, prompt, kinds, disabled, children, options, send, outcome }: Props<T>) {
  const form = useRef<HTMLFormElement>(null);
  const queue = useRef(Promise.resolve());
  const attempts = useSignal<Attempt<T>[]>([]);
  const [inForce, setInForce] = useState("");
  const [hovering, setHovering] = useState(false);

  function enqueue(file: File, key: string): Attempt<T> {
    const element = form.current as HTMLFormElement;
    const [fields, options, controller] = [fieldsOf(element), optionsIn(element), new AbortController()];
    const attempt: Attempt<T> = { file, key, options, controller, sent: signal(), end: signal() };
    const onProgress = (share: number) => {
      attempt.sent.value = share;
    };
    setInForce(options);
    queue.current = queue.current.then(async () => {
      try {
        await checkReadable(file);
        if (controller.signal.aborted) throw new Error("Cancelled.");
        onProgress(0);
        attempt.end.value = { value: await send({ file, key, signal: controller.signal, onProgress }, fields) };
      } catch (error) {
        attempt.end.value = { error: error as Error };
      }
    });
    return attempt;
  }

  function take(files: FileList | null | undefined) {
    if (disabled || !files?.length) return;
    const kept = attempts.value.every(({ end }) => end.value) ? [] : attempts.value;
    attempts.value = [...kept, ...[...files].map((file) => enqueue(file, newKey()))];
  }

  function retry(failed: Attempt<T>) {
    attempts.value = attempts.value.map((other) => (other === failed ? enqueue(failed.file, failed.key) : other));
  }

  /** The field that a remedy sets, if this form has it and can take the value. */
  function controlOf({ field, value }: Remedy): Control | undefined {
    const control = form.current?.querySelector<Control>(`.options [name=${field}]`) ?? undefined;
    const lacking = control instanceof HTMLSelectElement && ![...control.options].some((one) => one.value === value);
    return lacking ? undefined : control;
  }

  function mend(failed: Attempt<T>, remedy: Remedy) {
    const control = controlOf(remedy) as Control;
    const before = control instanceof HTMLTextAreaElement && control.value ? `${control.value}\n` : "";
    control.value = before + remedy.value;
    retry(failed);
  }

  function status(attempt: Attempt<T>) {
    const end = attempt.end.value;
    if (!end) return <Progress name={attempt.file.name} sent={attempt.sent.value} controller={attempt.controller} />;
    if (!end.error) return outcome(end.value, attempts.value.length === 1);
    return (
      <Problem error={end.error}>
        {explain(end.error)
          .remedies?.filter(controlOf)
          .map((remedy) => (
            <button key={remedy.title} type="button" class="remedy" onClick={() => mend(attempt, remedy)}>
              {remedy.title}
            </button>
          ))}
        <Once onClick={() => retry(attempt)}>Send again</Once>
      </Problem>
    );
  }

  return (
    <div id={id}>
      <form
        ref={form}
        onSubmit={(event) => event.preventDefault()}
        onInput={(event) => setInForce(optionsIn(event.currentTarget))}
      >
        <fieldset disabled={disabled}>
          {children}
          <details class="options">
            <summary>Options{inForce && <mark class="see">{inForce}</mark>}</summary>
            {options}
          </details>
          <label
            class={hovering && !disabled ? "drop hovering" : "drop"}
            onDragOver={() => setHovering(true)}
            onDragLeave={() => setHovering(false)}
            onDrop={(event) => {
              setHovering(false);
              take(event.dataTransfer?.files);
            }}
          >
            <strong>{prompt}</strong>
            <span>or click to choose: {kinds}</span>
            <input
              type="file"
              class="unseen"
              multiple
              onChange={({ currentTarget }) => {
                take(currentTarget.files);
                currentTarget.value = ""; // so that the same file can be chosen again
              }}
            />
          </label>
        </fieldset>
      </form>
      <div aria-live="polite">
        {attempts.value.map((attempt) => (
          <div key={attempt.key} class="attempt">
            <p class="sent">
              <b>{attempt.file.name}</b> {attempt.options && <span class="note">{attempt.options}</span>}
            </p>
            {status(attempt)}
          </div>
        ))}
      </div>
    </div>
  );
}

function Progress({ name, sent, controller }: { name: string; sent?: number; controller: AbortController }) {
  // Once the server has the whole file, hanging up might not stop the change, so it is not offered.
  if (sent !== undefined && sent >= 1) return <p class="note">The server is reading it…</p>;
  return (
    <div class="row">
      <progress value={sent ?? 0} aria-label={`Sending ${name}`} />
      <span>{sent === undefined ? "waiting" : `${Math.floor(100 * sent)}%`}</span>
      <button type="button" onClick={() => controller.abort()}>
        Cancel
      </button>
    </div>
  );
}
