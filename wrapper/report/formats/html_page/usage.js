// The part of a kernel's page on how much it matters, and how it is launched.
import {cutList} from "./cut_list.js";
import {about} from "./data.js";
import {html, note} from "./dom.js";

const FIRST_LAUNCHES = 5;
const LAUNCH_ORIGINS = {
  run: "It was launched as:",
  baseline: "The baseline's profile and the budget give its launch as:",
  declared: "Its launch is declared as:",
};

export function shareSentence({usage}) {
  if (!usage?.share) return null;
  const {text, timing} = usage.share;
  return about.isProfile ? `It took ${text} of the GPU time in this profile, as ${timing}.`
    : `It took ${text} of the GPU time in the baseline's profile.`;
}

const launchItem = ({text, weight}) => html("li", {}, html("div", {}, text), weight && html("small", {}, weight));

export function usageSection(row) {
  if (row.kernel.isFunction) return null;
  const launches = row.usage?.launches ?? [];
  const share = shareSentence(row);
  const whyNoShare = about.isProfile ? "It did not run in this profile."
    : "Its share of the GPU time is unknown. kernel-budget profile measures it on a GPU, and the baseline can keep it.";
  return [
    share ? html("p", {}, share) : note(whyNoShare),
    launches.length > 0 ? [html("p", {}, LAUNCH_ORIGINS[row.usage.origin]), cutList(launches, FIRST_LAUNCHES, launchItem)]
      : note("Its launch is unknown, so the model guesses it."),
  ];
}
