// The state as the part of the address after "#". Only what differs from the first view is written.

/**
 * Groups are open but for those that `closed` names or, if all are `collapsed`, closed but for those that `opened` names.
 * `whole` names those that show all their rows.
 */
export const FIRST_VIEW = Object.freeze({
  filter: "", arch: "", show: "", group: "", sort: "", reversed: false,
  collapsed: false, closed: [], opened: [], whole: [], page: 1, kernel: "",
});

export function addressOf(view) {
  const fields = new URLSearchParams();
  for (const [name, usual] of Object.entries(FIRST_VIEW)) {
    const value = view[name] ?? usual;
    if (Array.isArray(value)) value.forEach((item) => fields.append(name, item));
    else if (value !== usual) fields.set(name, value);
  }
  return `#${fields}`;
}

export function viewAt(address) {
  const fields = new URLSearchParams(address.slice(1));
  const text = (name) => fields.get(name) ?? "";
  return {
    filter: text("filter"), arch: text("arch"), show: text("show"), group: text("group"), sort: text("sort"),
    reversed: text("reversed") === "true", collapsed: text("collapsed") === "true",
    closed: fields.getAll("closed"), opened: fields.getAll("opened"), whole: fields.getAll("whole"),
    page: Math.max(parseInt(text("page"), 10) || 1, 1), kernel: text("kernel"),
  };
}
