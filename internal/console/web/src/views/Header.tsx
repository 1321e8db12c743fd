import { token } from "../api/client";
import { address, go, linkTo, linkToModel } from "../state/address";
import { models, readOnly, signIn } from "../state/server";

const views = [
  { view: "", title: "Network" },
  { view: "new", title: "New model" },
  { view: "jobs", title: "Jobs" },
  { view: "api", title: "API" },
];

export function Header() {
  return (
    <header id="top">
      <span class="brand">
        <img src="assets/icon.svg" alt="" width={22} height={22} />
        bayesd
      </span>
      {!!models.value?.length && (
        <select
          id="models"
          aria-label="Model"
          value={address.model.value}
          onChange={(event) => go(linkToModel(event.currentTarget.value))}
        >
          {address.draft.value && !models.value.some(({ name }) => name === address.model.value) && (
            <option>{address.model.value}</option>
          )}
          {models.value.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
      <nav class="tabs" aria-label="Views">
        {views.map(({ view, title }) => (
          <a key={view} href={linkTo({ view })} aria-current={address.view.value === view ? "page" : undefined}>
            {title}
          </a>
        ))}
      </nav>
      {token.value && models.value && (
        <span class="session">
          {readOnly.value && (
            <span id="read-only" class="note">
              Read-only
            </span>
          )}
          <button id="sign-out" type="button" class="quiet" onClick={() => signIn("")}>
            Forget token
          </button>
        </span>
      )}
    </header>
  );
}
