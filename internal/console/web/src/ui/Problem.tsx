import type { ComponentChildren } from "preact";
import { explain } from "../api/problems";

/** An error in the page's words, with any remedies as children. Place it beside what caused it. */
export function Problem({ error, children }: { error?: Error; children?: ComponentChildren }) {
  if (!error) return null;
  return (
    <div class="problem" role="alert">
      <span>{explain(error).text}</span>
      {children}
    </div>
  );
}
