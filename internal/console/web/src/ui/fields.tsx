import type { ComponentChildren } from "preact";
import { numberIn } from "./format";

interface Field {
  label: string;
  name: string;
}

export function TextField({ label, name, placeholder }: Field & { placeholder?: string }) {
  return (
    <label class="field">
      <span>{label}</span>
      <input name={name} placeholder={placeholder} autocomplete="off" spellcheck={false} />
    </label>
  );
}

/** Names may hold commas, so each has a line of its own. */
export function ListField({ label, name, placeholder = "one a line" }: Field & { placeholder?: string }) {
  return (
    <label class="field">
      <span>{label}</span>
      <textarea name={name} rows={2} placeholder={placeholder} spellcheck={false} />
    </label>
  );
}

/** It is a text field, since browsers drop the comma from "0,5" in one for numbers. */
export function NumberField({ label, name, initial }: Field & { initial?: number }) {
  return (
    <label class="field">
      <span>{label}</span>
      <input name={name} inputMode="decimal" autocomplete="off" defaultValue={initial?.toString()} />
    </label>
  );
}

export type Choice = [value: string, title: string];

export function ChoiceField({ label, name, choices }: Field & { choices: Choice[] }) {
  return (
    <label class="field">
      <span>{label}</span>
      <select name={name}>
        <Options choices={choices} />
      </select>
    </label>
  );
}

/** A list whose value its owner keeps. */
export function Chooser(props: Field & { choices: Choice[]; value: string; onChoose(value: string): void }) {
  return (
    <label class="field">
      <span>{props.label}</span>
      <select name={props.name} value={props.value} onChange={(event) => props.onChoose(event.currentTarget.value)}>
        <Options choices={props.choices} />
      </select>
    </label>
  );
}

export function Options({ choices }: { choices: Choice[] }) {
  return choices.map(([value, title]) => (
    <option key={value} value={value}>
      {title}
    </option>
  ));
}

export function choicesOf(names: string[]): Choice[] {
  return names.map((name) => [name, name]);
}

/** A button for which a double click is one click. Without `onClick` it submits its form. */
export function Once(props: { id?: string; disabled?: boolean; onClick?(): void; children: ComponentChildren }) {
  return (
    <button
      {...props}
      type={props.onClick ? "button" : "submit"}
      onClick={(event) => (event.detail > 1 ? event.preventDefault() : props.onClick?.())}
    />
  );
}

/** The values of a form's fields; "", [] or undefined where one is empty. */
export interface Fields {
  text(name: string): string;
  /** The lines of a field. */
  list(name: string): string[];
  /** Throws if the field holds anything else. */
  number(name: string): number | undefined;
}

export function fieldsOf(form: HTMLFormElement): Fields {
  const data = new FormData(form);
  const text = (name: string) => String(data.get(name) ?? "");
  const lines = (name: string) => text(name).split(/\r?\n/);
  return {
    text,
    list: (name) => lines(name).filter((line) => line.trim()),
    number: (name) => (text(name).trim() ? numberIn(text(name)) : undefined),
  };
}

/** A form that hands over its values instead of loading another page. */
export function Form(props: { id: string; onSubmit: (fields: Fields) => void; children: ComponentChildren }) {
  return (
    <form
      id={props.id}
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit(fieldsOf(event.currentTarget));
      }}
    >
      {props.children}
    </form>
  );
}
