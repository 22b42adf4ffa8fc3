// Numbers and names as text.

export const numberText = new Intl.NumberFormat("en").format;

export const countOf = (count, one, many = `${one}s`) => `${numberText(count)} ${count === 1 ? one : many}`;

export const words = (key) => key.replaceAll("_", " ");

export const capitalised = (text) => text.replace(/^./, (letter) => letter.toUpperCase());

export const naturalOrder = new Intl.Collator("en", {numeric: true}).compare;
