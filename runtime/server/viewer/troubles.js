// The top of a run's page: what went wrong, what covered for it, and what a repair has healed.

import { html, nothing } from "./lib/lit-html/lit-html.js";
import { pager, time } from "./parts.js";

/** @import { View } from "./lib/lit-html/lit-html.js" */
/** @import { Steering } from "./run.js" */
/** @import { List, RunPage, Trouble } from "./types.js" */

/**
 * @param {RunPage} page
 * @param {Steering} steering
 */
export function troubles({ error, dead_letters: gaps, failures, healed }, steering) {
  /** @param {Trouble} trouble */
  const where = ({ place, step }) => step === null ? place : html`<button class="link" @click=${() => steering.pick("step", step)}>${place}</button>`;
  /** @type {(id: string, style: string, title: string, list: List<Trouble>, verdict: (trouble: Trouble) => View) => View} */
  const card = (id, style, title, list, verdict) => list.total === 0 ? nothing : html`
    <section id=${id} class="card troubles ${style}">
      <h2>${title}: ${list.total.toLocaleString()}</h2>
      ${pager(list, steering.turn)}
      <table><tbody>${list.entries.map((trouble) => html`
        <tr>
          <td>${where(trouble)}<div class="quiet when">${time(trouble.at)}</div></td>
          <td>${verdict(trouble)}</td>
          <td class="cause"><div>${trouble.code}: ${trouble.message}</div></td>
        </tr>`)}</tbody></table>
    </section>`;
  return [
    error ? html`<section id="error" class="card bad"><h2>Failed: ${error.code}</h2><p class="text">${error.message}</p><p>${where(error)}</p></section>` : nothing,
    card("dead-letters", "bad", "Dead letters", gaps, gapVerdict),
    card("failures", "covered", error || gaps.total ? "Other failures" : "Failures", failures, failureVerdict),
    card("healed", "good", "Healed", healed, ({ repair }) => html`<strong class="well">Healed by repair ${repair}</strong>`),
  ];
}

/** @param {Trouble} gap */
const gapVerdict = ({ tier, source }) => html`<span class=${tier === "core" ? "alarm" : ""}>${tier === "core" ? "A core gap" : "A gap"}${source ? `, for ${source}` : ""}</span>`;

/** @param {Trouble} failure */
const failureVerdict = ({ sequel, covered }) => html`<strong class=${covered ? "well" : "warm"}>${sequel}</strong>`;
