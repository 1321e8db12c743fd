import { useState } from "preact/hooks";
import { requestJSON } from "../api/client";
import type { Job } from "../api/types";
import { hasEnded, JobCard } from "../data/JobCard";
import { linkToModel } from "../state/address";
import { usePolling } from "../ui/hooks";
import { Problem } from "../ui/Problem";

export function JobsView() {
  const read = async (signal: AbortSignal) => (await requestJSON<{ jobs: Job[] }>("GET", "v1/jobs", { signal })).jobs;
  const { value: jobs, error } = usePolling(read, () => false, 1000);
  return (
    <main id="jobs" class="sheet">
      <h1>Jobs</h1>
      <p class="note">
        Fits and structure searches of the last 24 hours{jobs?.length === 0 ? ": there are none." : ", newest first."}
      </p>
      <Problem error={error} />
      {jobs?.map((job, index) => (
        <JobEntry key={job.id} job={job} newest={index === 0} />
      ))}
    </main>
  );
}

/** A line of the list. Only an open one asks for the job's result. */
function JobEntry({ job, newest }: { job: Job; newest: boolean }) {
  const [open, setOpen] = useState(newest || !hasEnded(job));
  return (
    <details class="card" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <b>{job.kind}</b> {job.model || "without a model"}
        <span class="note">
          {job.state} · {new Date(job.created_at).toLocaleString()}
        </span>
      </summary>
      {open && <JobCard id={job.id} link={job.model && linkToModel(job.model)} />}
    </details>
  );
}
