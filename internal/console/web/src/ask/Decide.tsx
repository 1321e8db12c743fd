import { ask } from "../api/client";
import { isChance, namesOf, nodeNamed, withDescendants } from "../api/models";
import { type ByName, type Interval, type Model, own } from "../api/types";
import { credibleLevel } from "../graph/beliefs";
import { RowList } from "../node/RowChooser";
import { axesOf } from "../node/rows";
import { asQuery, findings } from "../state/findings";
import { type Bar, Bars } from "../ui/Bars";
import { amount, percent } from "../ui/format";
import { useAnswer } from "../ui/hooks";
import { Problem } from "../ui/Problem";

/** Valuing a node solves the diagram once more, so only this many are. */
const mostValued = 30;

interface Decision {
  expected_utility: number;
  policies: ByName<{ given: string[]; choices: string[] }>;
  decision?: string;
  options?: ByName<number>;
  intervals?: ByName<Interval>;
  probability_best?: ByName<number>;
  value_of_information?: ByName<number>;
}

/** The options of the next decision, and the best policy of each open one. */
export function Decide({ model }: { model: Model }) {
  const given = findings.value;
  const isFound = (name: string) => given.some(({ node }) => node === name);
  const open = namesOf(model.nodes.filter(({ name, kind }) => kind === "decision" && !isFound(name)));
  const later = withDescendants(model, open);
  const knowable = namesOf(
    model.nodes.filter((node) => isChance(node) && !later.has(node.name) && !isFound(node.name)),
  );

  const decide = (more: object) => (signal: AbortSignal) =>
    ask<Decision>(model, "/decide", { ...asQuery(given), ...more }, signal).then((answer) => ({ ...answer, given }));
  // The options do not wait for their intervals.
  const plain = useAnswer(decide({}), [given], model);
  const full = useAnswer(
    decide(open.length > 0 ? { interval: credibleLevel, value_of: knowable.slice(0, mostValued) } : {}),
    [given],
    model,
  );
  const answer = full.value?.given === given && !full.error ? full.value : plain.value;
  if (plain.error || !answer) return <Problem error={plain.error} />;

  const values = Object.entries(answer.value_of_information ?? {}).toSorted(([, a], [, b]) => b - a);
  return (
    <article id="decide" aria-busy={full.loading}>
      <p id="expected" class="headline">
        Expected utility{open.length > 0 && " of the best policies"}: <b>{amount(answer.expected_utility)}</b>
      </p>
      {answer.decision ? (
        <>
          <h3>The options of {answer.decision}</h3>
          <p class="note">
            Each one's expected utility, with its 95% interval, if it is taken on the present evidence alone. A policy
            can do better, as it sees the decision's parents first.
          </p>
          <Bars id="options" bars={optionBars(nodeNamed(model, answer.decision)?.states ?? [], answer)} />
        </>
      ) : (
        <p class="note">No decision is open.</p>
      )}
      <Problem error={full.error} />
      {Object.entries(answer.policies).map(([name, { given, choices }]) => (
        <section key={name} class="policy">
          <h3>The policy for {name}</h3>
          <RowList parents={axesOf(model, given)} title="Choose" text={(row) => choices[row] ?? ""} />
        </section>
      ))}
      {values.length > 0 && (
        <>
          <h3>What it is worth to know first</h3>
          <Bars
            id="values"
            bars={values.map(([label, gain]) => ({ label, span: [0, gain], text: amount(gain < 1e-9 ? 0 : gain) }))}
          />
        </>
      )}
    </article>
  );
}

function optionBars(states: string[], { options, intervals, probability_best }: Decision): Bar[] {
  const best = Math.max(...Object.values(options ?? {}));
  return states.map((label) => {
    const [utility = 0, whisker, share] = [own(options, label), own(intervals, label), own(probability_best, label)];
    const risk = whisker ? ` (${whisker.map(amount).join(" to ")}), best in ${percent(share ?? 0)} of draws` : "";
    return { label, span: [0, utility], whisker, text: amount(utility) + risk, strong: utility === best };
  });
}
