// A problem's statement. Any of its texts and lists may be empty.

const MOST_OPEN_CASES = 8;

function sourceFile(role, { name, text }) {
  const code = make("pre", text.replaceAll("\r\n", "\n"));
  const select = make("button", { onclick: () => getSelection().selectAllChildren(code) }, "Select all");
  return make("details.source", make("summary", `${role}: `, make("code", name)), select, code);
}

function statementSection(statement) {
  const list = (items) => items.length > 0 && make("ul", items.map((item) => make("li", item)));
  const tensor = ({ name, role, shape, dtype }) => [make("code", `${name} ${shape}`), make("span.soft", ` ${role}${dtype && `, ${dtype}`}`)];
  const caseLine = ({ id, inputs }) => [make("code", id), make("span.soft", inputs.startsWith(`${id}, `) ? inputs.slice(id.length) : `: ${inputs}`)];
  const timed = statement.cases.filter((one) => !one.edge_check).map(caseLine);
  const checks = statement.cases.filter((one) => one.edge_check).map(caseLine);
  const folded = (lines, noun) => lines.length > 0 && make("details", make("summary", counted(lines.length, noun)), list(lines));
  const cases = [
    ...timed.slice(0, MOST_OPEN_CASES), folded(timed.slice(MOST_OPEN_CASES), "more case"),
    statement.hidden_cases > 0 && counted(statement.hidden_cases, "hidden case"), folded(checks, "edge check"),
  ];
  return make("section.inset",
    heading("Statement"),
    statement.description && make("p.description", statement.description.replaceAll("\r\n", "\n")),
    statement.formula && make("pre", statement.formula),
    facts([
      ["Tensors", list([...statement.tensors.map(tensor), ...statement.conditions])], ["Parameters", list(statement.parameters)],
      ["Cases", list(cases.filter(Boolean))],
    ], "dl.statement"),
    facts([["Bound", statement.bound]], "dl.statement"),
    statement.references.map((file) => Object.assign(sourceFile("Reference", file), { open: !statement.formula })),
    statement.starters.map((file) => sourceFile("Starter", file)));
}
