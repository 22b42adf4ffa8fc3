// What a filter may be unable to tell of a row. Each has a test for such rows, and a sentence on so many of them.
import {about} from "./data.js";
import {doubtAbout, metricNumber} from "./figures.js";

export const UNKNOWN = {
  hazards: {
    applies: (row) => !row.code,
    text: (entries) => `Hazards and assets are unknown for ${entries}: the machine code was not read, or not understood. ` +
      "report --hazards reads it from a build or a binary; a log has none.",
  },
  spills: {
    applies: (row) => doubtAbout(row, metricNumber("spill_bytes")) !== "",
    text: (entries, row) => `Spills are unknown for ${entries}: ${doubtAbout(row, metricNumber("spill_bytes"))}.`,
  },
  change: {
    applies: (row) => !row.before && !row.isNew,
    text: (entries) => `Changes are unknown for ${entries}: ` +
      (about.hasBaseline ? "they were not compared with a row of the baseline." : "there is no baseline."),
  },
  excuse: {
    applies: () => !about.hasBaseline,
    text: () => "Nothing can be excused: there is no baseline.",
  },
  findings: {
    applies: (row) => (about.listsHazards ? !row.code : !about.isJudged),
    text: (entries) => (about.listsHazards ? UNKNOWN.hazards.text(entries) : `No budget is enforced on ${entries}.`),
  },
  architecture: {
    applies: (row) => row.build.arch === "",
    text: (entries) => `The architecture is unknown for ${entries}: the input does not give it.`,
  },
  lines: {
    applies: (row) => !/:\d+$/.test(row.place) && !row.listing?.lines.length,
    text: (entries) => `Source lines are unknown for ${entries}. Compile with -lineinfo, or add --embed-source.`,
  },
};
