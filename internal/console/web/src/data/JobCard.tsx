import { useMemo } from "preact/hooks";
import { ApiError, hasCode, requestJSON } from "../api/client";
import type { Job, JobResult } from "../api/types";
import { readOnly, refreshModels } from "../state/server";
import { stateColor } from "../state/theme";
import { amount, counted, sum } from "../ui/format";
import { useAction, usePolling, useWhen } from "../ui/hooks";
import { type Figure, Plot } from "../ui/Plot";
import { Problem } from "../ui/Problem";

export function hasEnded({ state }: Job): boolean {
  return state !== "queued" && state !== "running";
}

interface Props {
  id: string;
  /** Leads to the model that the job makes. */
  link?: string;
  /** There is no job if the server has lost it. `cancelled` says that the user asked it to stop, in time or not. */
  onEnd?(job: Job | undefined, cancelled: boolean): void;
}

export function jobPath(id: string): string {
  return `v1/jobs/${encodeURIComponent(id)}`;
}

/** Follows a job to its end. Give it the job's id as its key. */
export function JobCard({ id, link, onEnd }: Props) {
  const cancel = useAction<Job>();
  async function read(signal: AbortSignal) {
    const job = await requestJSON<Job>("GET", jobPath(id), { signal });
    if (hasEnded(job)) await refreshModels();
    return job;
  }
  const { value: job, error, loading } = usePolling(read, hasEnded, 400);
  const cancelled = cancel.loading || cancel.value !== undefined;
  useWhen(!loading, () => onEnd?.(error ? undefined : job, cancelled));

  if (hasCode(error, "not_found")) {
    return <Problem error={new Error("The server no longer has this job. If it was running, start it again.")} />;
  }
  if (!job || error) return <Problem error={error} />;
  return (
    <div class="job" data-state={job.state}>
      <div class="row">
        <b class={`state ${job.state}`}>{job.state}</b>
        {!hasEnded(job) && (
          <>
            <progress value={job.progress} aria-label="Progress" />
            <button
              type="button"
              class="cancel"
              disabled={readOnly.value}
              onClick={() => cancel.run(() => requestJSON("DELETE", jobPath(id)))}
            >
              Cancel
            </button>
          </>
        )}
        {job.state === "done" && job.result && <span class="summary">{summary(job.result)}</span>}
        {job.state === "done" && link && <a href={link}>Open {job.model}</a>}
      </div>
      {job.state === "done" && cancelled && (
        <p class="notice">It was too late to cancel: {job.kind === "fit" ? "the fit" : "the model"} has been made.</p>
      )}
      <Problem error={cancel.error ?? (job.error ? new ApiError(job.error) : undefined)} />
      {job.result?.log_likelihood && <LikelihoodCurve result={job.result} />}
    </div>
  );
}

function summary({ network, score, iterations, converged, final_log_likelihood: likelihood }: JobResult): string {
  if (network) {
    const arrows = sum(network.nodes.map(({ parents = [] }) => parents.length));
    return `${counted(network.nodes.length, "node")}, ${counted(arrows, "arrow")}, score ${amount(score ?? 0)}`;
  }
  if (iterations === undefined) return "";
  const ending = `${converged ? "Converged" : "Stopped without converging"} after ${counted(iterations, "iteration")}`;
  return typeof likelihood === "number" ? `${ending}, at log-likelihood ${amount(likelihood)}` : ending;
}

function LikelihoodCurve({ result }: { result: JobResult }) {
  const figure = useMemo((): Figure => {
    const values = [...(result.log_likelihood ?? []), result.final_log_likelihood];
    const data = values.flatMap((y, x) => (typeof y === "number" ? { x, y } : []));
    return {
      type: "line",
      data: {
        datasets: [
          {
            data,
            borderColor: stateColor(0),
            backgroundColor: stateColor(0),
            borderWidth: 2,
            pointRadius: data.length < 50 ? 2 : 0,
          },
        ],
      },
      options: {
        scales: {
          x: { type: "linear", title: { display: true, text: "iteration" }, ticks: { precision: 0 } },
          y: { title: { display: true, text: "log-likelihood" }, ticks: { maxTicksLimit: 5 } },
        },
      },
    };
  }, [result]);
  return <Plot figure={figure} label="The log-likelihood at each iteration" />;
}
