// How the tag that is being taught stands: what its last round changed, and how sure it is.

import { $, counted, searchFor } from "./common.js";
import { pictures } from "./tag-settings.js";

const percent = ({ low, high }) => `${Math.round(100 * low)} to ${Math.round(100 * high)}%`;

export function showStanding(tag) {
  $("#question").textContent = `Which of these show ${tag.name}?`;
  Object.assign($("#see"), { hidden: tag.hidden, textContent: `See its ${counted(tag.photos, "photo")}`, href: searchFor(tag.query) });
  $("#is-hidden").hidden = !tag.hidden;
  $("#is-idle").hidden = tag.basis !== "answers";
  $("#measure").hidden = tag.basis === "answers";
  $("#bring-back").hidden = !tag.can_go_back;

  const change = tag.last_change;
  const answers = `It knows of ${counted(tag.yes, "photo")} with it, and ${tag.no} without.`;
  $("#change").textContent = change
    ? `Beside those that you answered, ${counted(change.gained, "photo")} gained the tag and ${change.lost} lost it. ${answers}`
    : `It has not learned from answers yet.${tag.yes + tag.no ? ` ${answers}` : ""}`;
  $("#changed").replaceChildren(...pictures(change?.gained_photos ?? [], "gained"), ...pictures(change?.lost_photos ?? [], "lost"));

  const { sureness, missed, near_misses: near } = tag;
  $("#sureness").textContent = sureness.low === null
    ? `It cannot tell yet how many of its photos are right. That takes 6 spot checks, and it has ${sureness.checks}.`
    : `Probably ${percent(sureness)} of the photos that it tags by itself are right: ${sureness.right} of ${sureness.checks} spot checks were.`;
  $("#missed").textContent = missed.low === null
    ? `It cannot tell yet how many it misses. That takes 6 spot checks of photos that it nearly tags, and it has ${missed.checks}.`
    : `It probably misses ${Math.round(near * missed.low)} to ${Math.round(near * missed.high)} among the ${counted(near, "photo")} that it nearly tags: ${missed.right} of ${missed.checks} spot checks showed it. It may miss others too.`;
}
