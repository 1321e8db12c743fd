import { useState } from "preact/hooks";
import { ask } from "../api/client";
import { isChance, namesOf, nodeNamed } from "../api/models";
import { type ByName, type Marginals, type Model, type NodeDefinition, own } from "../api/types";
import { condition, parentsOf } from "../node/rows";
import { address, go, linkTo } from "../state/address";
import { asQuery, findings, findingText } from "../state/findings";
import { type Bar, Bars } from "../ui/Bars";
import { Chooser, choicesOf } from "../ui/fields";
import { percent, threeDecimals } from "../ui/format";
import { useAnswer } from "../ui/hooks";
import { Problem } from "../ui/Problem";

const mostBars = 10;

interface Explanation {
  marginal: ByName<number>;
  conflict: number;
  without: Marginals;
  information: ByName<number>;
}

interface Sensitivity {
  probability: number;
  parameters: { node: string; row: number; state: string; value: number; at_0: number | null; at_1: number | null }[];
}

/** Why a target's belief is what it is, and what to observe next. */
export function Why({ model }: { model: Model }) {
  const candidates = model.nodes.filter(isChance);
  const open = candidates.filter(({ name }) => !findings.value.some(({ node }) => node === name));
  const named = [address.target.value, address.node.value, address.around.value].map((name) =>
    candidates.find((node) => node.name === name),
  );
  const target = named.find(Boolean) ?? open[0] ?? candidates[0];
  if (!target) return <p class="note">There is no chance node to ask about.</p>;
  return (
    <article id="why">
      <Chooser
        name="target"
        label="The node in question"
        choices={choicesOf(namesOf(candidates))}
        value={target.name}
        onChoose={(name) => go(linkTo({ target: name }))}
      />
      <Reasons key={JSON.stringify([target.name, target.states])} model={model} target={target} />
    </article>
  );
}

function Reasons({ model, target }: { model: Model; target: NodeDefinition }) {
  const [state, setState] = useState(
    target.states.find((name) => /^(yes|true|present)$/i.test(name)) ?? (target.states.at(-1) as string),
  );
  const given = findings.value;
  const question = { ...asQuery(given), target: target.name };
  const explained = useAnswer((signal) => ask<Explanation>(model, "/explain", question, signal), [given], model);
  const sensitive = useAnswer(
    (signal) => ask<Sensitivity>(model, "/sensitivity", { ...question, state, top: 2 * mostBars }, signal),
    [given, state],
    model,
  );
  const error = explained.error ?? sensitive.error;
  return (
    <div aria-busy={explained.loading || sensitive.loading}>
      <Chooser name="state" label="Its state" choices={choicesOf(target.states)} value={state} onChoose={setState} />
      <Problem error={error} />
      {explained.value && !explained.error && (
        <Findings explanation={explained.value} target={target.name} state={state} />
      )}
      {sensitive.value && !error && <Tornado model={model} sensitivity={sensitive.value} />}
      <p class="note">
        In the graph, each arrow is now as thick as the information that it carries, before any evidence.
      </p>
    </div>
  );
}

function Findings({ explanation, target, state }: { explanation: Explanation; target: string; state: string }) {
  const now = own(explanation.marginal, state) ?? 0;
  const effects = findings.value.flatMap((finding): Bar[] => {
    const without = own(own(explanation.without, finding.node), state);
    if (without === undefined) return [];
    return [{ label: findingText(finding), span: [0, now - without], text: `${percent(without)} → ${percent(now)}` }];
  });
  const next = Object.entries(explanation.information)
    .filter(([, nats]) => nats > 1e-12)
    .toSorted(([, a], [, b]) => b - a)
    .slice(0, mostBars)
    .map(([label, nats]): Bar => ({ label, span: [0, nats], text: `${threeDecimals(nats)} nats` }));
  return (
    <>
      <p id="answer" class="headline">
        {target} is {state}: <b>{percent(now)}</b>
      </p>
      <h3>What each finding does</h3>
      <p class="note">
        {effects.length > 0 ? "The answer without it, and with it." : "Nothing is observed yet: click a state."}
      </p>
      <Bars id="effects" bars={effects.toSorted((a, b) => Math.abs(b.span[1]) - Math.abs(a.span[1]))} />
      {explanation.conflict > 0.1 && (
        <p class="notice">These findings go together less often than by chance. One may be wrong.</p>
      )}
      <h3>What to observe next</h3>
      <p class="note">
        {next.length > 0 ? `How much each node would tell about ${target}.` : "No other node would tell anything more."}
      </p>
      <Bars id="next" bars={next} />
    </>
  );
}

function Tornado({ model, sensitivity: { probability, parameters } }: { model: Model; sensitivity: Sensitivity }) {
  const seen = new Set<string>();
  const bars = parameters.flatMap(({ node: name, row, state, value, at_0, at_1 }): Bar[] => {
    const node = nodeNamed(model, name);
    // The two cells of a row with two states are one parameter.
    const parameter = JSON.stringify([name, row, node?.states.length === 2 || state]);
    if (!node || seen.has(parameter) || at_0 === at_1) return [];
    seen.add(parameter);
    const when = condition(parentsOf(model, node), row);
    const text = [at_0, at_1].map((end) => (end === null ? "impossible" : percent(end))).join(" to ");
    const label = `P(${name} = ${state}${when && ` | ${when}`}), now ${percent(value)}`;
    return [{ label, span: [at_0 ?? probability, at_1 ?? probability], text }];
  });
  const swing = ({ span }: Bar) => Math.abs(span[1] - span[0]);
  return (
    <>
      <h3>Which numbers matter</h3>
      <p class="note">
        The answer as one cell of a table goes from 0 to 1, for the cells that it is most sensitive to.
      </p>
      <Bars id="tornado" bars={bars.slice(0, mostBars).toSorted((a, b) => swing(b) - swing(a))} mark={probability} />
    </>
  );
}
