// The tour page. Two things drive it: a selected span of source, which every view highlights, and the current
// step, whose state is found by replaying the recorded changes. The program's text only ever becomes text nodes.
"use strict";

const facts = JSON.parse(document.getElementById("data").textContent);
const steps = facts.steps ?? [];
const TITLES = {
  tokens: "Tokens",
  tree: "Tree",
  scopes: "Scopes",
  bytecode: "Bytecode",
  registers: "Register code",
  graph: "JIT graph",
  machine: "Machine code",
};
const DEEPEST_INDENT = 40;
const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

const piece = (className, text) => element("span", className, text);
const row = (...children) => element("div", "row", ...children);

// Spans are [line, column, end line, end column], with columns in code points.

const notAfter = (line, column, otherLine, otherColumn) => line < otherLine || (line === otherLine && column <= otherColumn);
const encloses = (outer, inner) =>
  notAfter(outer[0], outer[1], inner[0], inner[1]) && notAfter(inner[2], inner[3], outer[2], outer[3]);

function reveal(node) {
  const pane = node.parentElement;
  const top = node.offsetTop - pane.scrollTop;
  if (top < 0 || top + node.offsetHeight > pane.clientHeight) pane.scrollTop = node.offsetTop - pane.clientHeight / 3;
}

// The source.

const sourceLines = facts.lines.map((text) => Array.from(text));
const sourceRows = sourceLines.map(() => row());
let markedSpan = null;

function drawLine(index, span) {
  const characters = sourceLines[index];
  const number = String(index + 1).padStart(String(sourceLines.length).length);
  const start = span ? (index + 1 === span[0] ? span[1] : 0) : characters.length;
  const end = span && index + 1 === span[2] ? span[3] : characters.length;
  const slice = (from, to) => characters.slice(from, to).join("");
  const marked = span ? [element("mark", "", slice(start, end))] : [];
  sourceRows[index].replaceChildren(piece("lead", `${number}  `), element("span", "text", slice(0, start), ...marked, slice(end)));
}

function markSource(span) {
  for (const [lines, mark] of [[markedSpan, null], [span, span]]) {
    for (let line = lines?.[0]; line <= Math.min(lines?.[2], sourceLines.length); line++) drawLine(line - 1, mark);
  }
  markedSpan = span;
  if (span && sourceRows[span[0] - 1]) reveal(sourceRows[span[0] - 1]);
}

const wholeLine = (line) => [line, 0, line, sourceLines[line - 1].length];

// The token under the pointer, or else the whole line.
function spanClicked(event, line) {
  const caret = document.caretPositionFromPoint?.(event.clientX, event.clientY);
  const text = sourceRows[line - 1].lastChild;
  if (!caret || !text.contains(event.target)) return wholeLine(line);
  const range = new Range();
  range.setStart(text, 0);
  range.setEnd(caret.offsetNode, caret.offset);
  const column = Math.min(Array.from(range.toString()).length, sourceLines[line - 1].length - 1);
  const token = facts.stages.tokens?.find(({ span }) => span && encloses(span, [line, column, line, column + 1]));
  return token?.span ?? wholeLine(line);
}

// Calls `move` with 1 or -1 for the down and up arrows.
function onVerticalKeys(pane, move) {
  pane.addEventListener("keydown", (event) => {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    move(direction);
  });
}

function buildSource() {
  sourceRows.forEach((node, index) => {
    drawLine(index, null);
    node.addEventListener("click", (event) => select(spanClicked(event, index + 1)));
    byId("source").append(node);
  });
  onVerticalKeys(byId("source"), (direction) => {
    const line = (markedSpan?.[0] ?? 0) + direction;
    if (sourceLines[line - 1]) select(wholeLine(line));
  });
}

// The stages.

const views = [];

function drawEntry(stage, entry, leadWidth) {
  const indent = " ".repeat(Math.min(entry.depth, DEEPEST_INDENT));
  const leads = {
    tokens: "",
    tree: entry.lead && `${entry.lead} `,
    scopes: `${entry.lead}: `,
  };
  const node = row(indent, piece("lead", leads[stage] ?? `${entry.lead.padStart(leadWidth)} `), piece("name", entry.name), ` ${entry.detail}`);
  if (entry.warning) node.append("\n", piece("warning", `! ${entry.warning}`));
  node.title = node.textContent.trim();
  return node;
}

function buildView(stage, entries) {
  const pane = element("div", "");
  Object.assign(pane, { id: stage, tabIndex: 0, role: "listbox", ariaLabel: TITLES[stage] });
  const leadWidth = entries.reduce((widest, entry) => Math.max(widest, entry.lead.length), 0);
  entries.forEach((entry, index) => {
    if (entry.group && entry.group !== entries[index - 1]?.group) pane.append(element("div", "heading", entry.group));
    entry.node = Object.assign(drawEntry(stage, entry, leadWidth), { id: `${stage}-${index}`, role: "option" });
    entry.node.addEventListener("click", () => select(entry.span, (other) => other === entry));
    pane.append(entry.node);
  });
  if (entries.length === 0 && (stage === "graph" || stage === "machine")) pane.append(row(piece("faint", "Nothing ran often enough.")));
  const view = { pane, entries, at: -1 };
  onVerticalKeys(pane, (direction) => entries[view.at + direction]?.node.click());
  views.push(view);
  byId(stage === "scopes" && facts.steps ? "run" : "stages").append(element("section", "", element("h2", "", TITLES[stage]), pane));
}

// Highlights, in every view, what came from within `span`; or failing that, the smallest thing around it.
function select(span, isChosen = () => false) {
  markSource(span);
  for (const view of views) {
    const placed = span ? view.entries.filter((entry) => entry.span) : [];
    let linked = placed.filter((entry) => encloses(span, entry.span));
    if (linked.length === 0 && view.pane.id !== "scopes") {
      const around = placed.filter((entry) => encloses(entry.span, span));
      linked = around.filter((entry) => around.every((other) => encloses(other.span, entry.span)));
    }
    const isLinked = new Set(linked);
    for (const entry of view.entries) {
      entry.node.classList.toggle("linked", isLinked.has(entry));
      entry.node.classList.toggle("chosen", isChosen(entry));
      entry.node.ariaSelected = isChosen(entry) ? "true" : null;
    }
    const focus = view.entries.find(isChosen) ?? linked[0];
    if (!focus) continue;
    view.at = view.entries.indexOf(focus);
    view.pane.setAttribute("aria-activedescendant", focus.node.id);
    reveal(focus.node);
  }
}

// The run. Position `steps.length` is its end.

let position = 0;

function applyChanges(variables, changes) {
  for (const [name, text] of Object.entries(changes)) {
    if (text === null) variables.delete(name);
    else variables.set(name, text);
  }
}

function replay(last) {
  const state = { frames: [], globals: new Map(), output: "", freed: [] };
  for (const step of steps.slice(0, last + 1)) {
    state.frames.length = Math.min(state.frames.length, step.depth + (step.name === "RESUME" ? 0 : 1));
    const frame = (state.frames[step.depth] ??= { variables: new Map() });
    Object.assign(frame, { name: step.function, line: step.span?.[0] ?? frame.line });
    applyChanges(frame.variables, step.variables);
    applyChanges(state.globals, step.globals);
    state.output += step.output;
    state.freed.push(...step.freed);
  }
  return state;
}

function drawStack(title, values, otherwise) {
  const rows = values?.toReversed().map((text) => row(text)) ?? [];
  return element("div", "", element("div", "heading", title), ...(rows.length ? rows : [row(piece("faint", otherwise))]));
}

function drawVariables(title, variables, changes) {
  const rows = Array.from(variables, ([name, text]) => row(piece(Object.hasOwn(changes, name) ? "changed" : "", `  ${name} = ${text}`)));
  return element("div", "", element("div", "heading", title), ...rows);
}

function drawState(step) {
  const { frames, globals, output, freed } = replay(position);
  const shownFrames = step ? frames.filter(Boolean).toReversed() : [];
  byId("frames").replaceChildren(
    ...shownFrames.map((frame, index) =>
      drawVariables(frame.line ? `${frame.name}, line ${frame.line}` : frame.name, frame.variables, index === 0 ? step.variables : {}),
    ),
    drawVariables("globals", globals, step?.globals ?? {}),
  );
  const stacks = step ? [drawStack("before", step.before, "empty"), drawStack("after", step.after, step.after ? "empty" : step.note)] : [];
  byId("stack").replaceChildren(...stacks);
  byId("output").textContent = output + (step ? "" : facts.ending.output + facts.ending.error);
  const older = freed.length - (step?.freed.length ?? 0);
  const stories = step ? freed : [...freed, ...facts.ending.freed, ...facts.ending.survivors];
  byId("freed").replaceChildren(...stories.map((story, index) => row(piece(step && index >= older ? "changed" : "", story))));
  for (const id of ["output", "freed"]) byId(id).scrollTop = byId(id).scrollHeight;
}

function goTo(wanted) {
  position = Math.max(0, Math.min(wanted, steps.length));
  const step = steps[position];
  const ending = facts.ending.was_cut ? "The run was cut here" : `The program ended with status ${facts.ending.status}`;
  byId("slider").value = position;
  byId("position").textContent = step ? `${position + 1}/${steps.length}  ${step.name} ${step.argument}  ${step.note}` : ending;
  byId("first").ariaDisabled = byId("back").ariaDisabled = position === 0;
  byId("last").ariaDisabled = byId("forward").ariaDisabled = !step;
  select(step?.span ?? null, (entry) => Boolean(step) && String(entry.instruction) === String(step.instruction));
  drawState(step);
}

function buildRun() {
  const moves = { first: () => 0, back: () => position - 1, forward: () => position + 1, last: () => steps.length };
  const keys = { Home: "first", ArrowLeft: "back", ArrowRight: "forward", End: "last" };
  for (const [id, target] of Object.entries(moves)) byId(id).addEventListener("click", () => goTo(target()));
  document.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    goTo(moves[keys[event.key]]());
  });
  byId("slider").max = steps.length;
  byId("slider").addEventListener("input", (event) => goTo(event.target.valueAsNumber));
  goTo(0);
}

function switchTheme() {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const cutNotice = facts.ending?.was_cut ? `The run was cut after ${facts.ending.limit} steps. Use --limit for more.` : "";
document.title = `${facts.file} - Imugi tour`;
byId("file").textContent = facts.file;
byId("theme").addEventListener("click", switchTheme);
byId("notice").textContent = facts.error || cutNotice || facts.ending.error;
byId("notice").hidden = !byId("notice").textContent;
byId("run").hidden = !facts.steps;
buildSource();
for (const [stage, entries] of Object.entries(facts.stages)) buildView(stage, entries);
if (facts.steps) buildRun();
