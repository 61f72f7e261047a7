// The list of namespaces, which is the one list that has the archived ones too.

import { viewer } from "../core/api.js";
import { h } from "../core/dom.js";
import { taskLink } from "../core/links.js";
import { restoreButton, restoreOutcome } from "../parts/archived.js";
import { badge, card, empty, heading, table, time } from "../parts/basics.js";
import { field, filterForm } from "../parts/forms.js";
import { listing } from "../parts/listing.js";

export function namespacesPage({ pattern }) {
  const box = h("input.mono", { name: "pattern", value: pattern, placeholder: "/tasks/*", spellcheck: "false" });
  const none = empty(viewer.isAdmin ? "No namespace matches." : "No namespace that you may read in full matches.");
  return [
    heading("", "Namespaces"),
    filterForm(field("Pattern", box)),
    card("", listing("namespaces", { pattern }, namespaceTable, none)),
  ];
}

function namespaceTable(heads) {
  const hasFiles = heads.some((head) => head.file);
  const row = ({ namespace, archived, seq, at, file }) => ({
    key: namespace,
    cells: [
      [taskLink(namespace), archived && [" ", badge("archived")]], seq.toLocaleString("en"), time(at),
      ...(hasFiles ? [file && archiveCell(namespace, file)] : []),
    ],
  });
  return table(["Namespace", "Events", "Last written", ...(hasFiles ? ["Archive"] : [])], heads.map(row));
}

const archiveCell = (namespace, file) =>
  [h("div.actions", h("code", file), restoreButton(namespace)), restoreOutcome(namespace)];
