import { signal } from "@preact/signals";
import { ask } from "../api/client";
import { decides, isDynamic } from "../api/models";
import type { Marginals, Model, QueryAnswer } from "../api/types";
import { address } from "../state/address";
import { asQuery, type Finding, findings } from "../state/findings";
import { type Answer, pause, useAnswer } from "../ui/hooks";

export const credibleLevel = 0.95;

/** An answer, with the question that it answers. */
export interface Beliefs extends QueryAnswer {
  findings: Finding[];
}

/** What the bars of a dynamic model show: one step of the file in the Time panel. */
export const stepBeliefs = signal<{ title: string; marginals: Marginals }>();

/** Some nodes' marginals under the address's findings; in an influence diagram, under the best policies. */
export function useBeliefs(model: Model, targets: string[]): Answer<Beliefs | undefined> {
  const asked = findings.value;
  const samples = Number(address.samples.value);
  const answer = useAnswer(
    async (signal) => {
      if (isDynamic(model) || targets.length === 0) return undefined;
      // A fixed seed, so that a link shows everybody the same estimate.
      const how = samples ? { method: "sampling", samples, seed: 1 } : { log_evidence: true };
      const answer = decides(model)
        ? await ask<QueryAnswer>(model, "/decide", asQuery(asked), signal)
        : await ask<QueryAnswer>(model, "/query", { ...asQuery(asked), targets, ...how }, signal);
      // The answer has only the sum of several utility nodes.
      const isSum = model.nodes.filter(({ kind }) => kind === "utility").length > 1;
      return { ...answer, expected_utility: isSum ? undefined : answer.expected_utility, findings: asked };
    },
    [asked, samples, JSON.stringify(targets)],
    model,
  );
  const step = isDynamic(model) && stepBeliefs.value;
  return step ? { value: { marginals: step.marginals, findings: [] }, loading: false } : answer;
}

/**
 * The credible intervals of some nodes' beliefs. They can take far longer than the beliefs, so they have a request of
 * their own. They are given only beside beliefs under the same findings; while the model learns, they lag by a request.
 */
export function useIntervals(
  model: Model,
  beliefs: Beliefs | undefined,
  nodes: string[],
): Answer<QueryAnswer["intervals"]> {
  const asked = findings.value;
  const wanted = beliefs?.findings === asked && !beliefs.standard_errors && !decides(model) && !isDynamic(model);
  const { value, ...status } = useAnswer(
    async (signal) => {
      const targets = nodes.filter((name) => model.nodes.some((node) => node.name === name));
      if (!wanted || targets.length === 0) return undefined;
      await pause(80, signal); // lets a pan or a run of clicks end
      const json = { ...asQuery(asked), targets, interval: credibleLevel };
      return { asked, intervals: (await ask<QueryAnswer>(model, "/query", json, signal)).intervals };
    },
    [wanted, asked, JSON.stringify(nodes)],
    model,
  );
  return { ...status, value: wanted && !status.error && value?.asked === asked ? value.intervals : undefined };
}
