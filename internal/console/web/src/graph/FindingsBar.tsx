import { useMemo } from "preact/hooks";
import { modelPath, newKey, requestJSON } from "../api/client";
import type { Model } from "../api/types";
import { address } from "../state/address";
import { asQuery, findings, findingText, setFindings, toggleFinding } from "../state/findings";
import { readOnly, refreshModels } from "../state/server";
import { Once } from "../ui/fields";
import { percent } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/Problem";
import type { Beliefs } from "./beliefs";

/** The evidence as chips, with its probability. Only the chips scroll. */
export function FindingsBar({ model, beliefs }: { model: Model; beliefs?: Beliefs }) {
  const all = findings.value;
  const observed = all.some(({ verb }) => verb === "see");
  const logEvidence = observed && beliefs?.findings === all ? beliefs.log_evidence : undefined;
  return (
    <div id="findings">
      <div class="chips">
        {all.map((finding) => {
          const text = findingText(finding);
          return (
            <button
              key={text}
              type="button"
              class={`chip ${finding.verb}`}
              aria-label={`Remove ${text}`}
              onClick={() => toggleFinding(finding)}
            >
              {text}
            </button>
          );
        })}
        {all.length === 0 && (
          <span class="note">
            {address.panel.value === "edit"
              ? "While you edit, a click chooses a node and sets no evidence."
              : "No evidence yet. Click a state to set it."}
          </span>
        )}
      </div>
      {all.length > 0 && (
        <button id="clear" type="button" class="quiet" onClick={() => setFindings([])}>
          Clear
        </button>
      )}
      <LearnRow model={model} />
      {/* Last, because it comes late and must not move a button. */}
      {typeof logEvidence === "number" && <span class="note">P(evidence) = {chance(logEvidence)}</span>}
    </div>
  );
}

/** Writes a probability from its logarithm, even where it is too small for a float. */
function chance(logarithm: number): string {
  if (logarithm > Math.log(0.001)) return percent(Math.exp(logarithm));
  const exponent = Math.floor(logarithm / Math.LN10);
  return `${Math.exp(logarithm - exponent * Math.LN10).toFixed(1)}e${exponent}`;
}

/** Offers to learn the evidence once it is a complete row. */
function LearnRow({ model }: { model: Model }) {
  const action = useAction<void>();
  const row = findings.value;
  // If an answer is lost, another click on the same evidence must not count it twice.
  const key = useMemo(newKey, [row]);
  const { evidence } = asQuery(row);
  const complete = model.nodes.every(({ name, kind }) => kind === "utility" || Object.hasOwn(evidence, name));
  if (!complete || row.length === 0) return null;
  async function learn() {
    const headers = { "Idempotency-Key": key };
    await requestJSON("POST", modelPath(model.name, "/samples"), { json: [evidence], headers });
    if (address.model.value === model.name && findings.value === row) setFindings([]);
    await refreshModels();
  }
  return (
    <>
      <Once id="learn-row" disabled={readOnly.value} onClick={() => action.run(learn)}>
        Learn this as a row
      </Once>
      <Problem error={action.error} />
    </>
  );
}
