// Shows the documents a page at a time. Users' text only ever becomes text nodes.
"use strict";

const PAGE_SIZE = 20;
const ANY_ERROR = "any error";
const byId = (id) => document.getElementById(id);
const { errors, documents } = JSON.parse(byId("data").textContent);
const isCompared = documents[0].sides.length === 2;
let page = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const itemsOf = (event) => [event, ...event.arguments];

function hasError(event, kind) {
  return itemsOf(event).some((item) => (kind === ANY_ERROR ? item.error : item.error === kind));
}

function matches(doc, type, kind, words) {
  const fits = (event) => (!type || event.label === type) && (!kind || hasError(event, kind));
  if ((type || kind) && !doc.sides.some((side) => side.some(fits))) return false;
  return !words || `${doc.id} ${doc.title ?? ""} ${doc.text}`.toLowerCase().includes(words);
}

// Cuts the text wherever a span starts or ends, since spans may overlap.
function markedText(text, events, marksOf) {
  const characters = Array.from(text); // offsets count code points, not UTF-16 units
  const starting = new Map([[0, []], [characters.length, []]]);
  for (const event of events) {
    for (const item of itemsOf(event).filter((each) => each.span)) {
      for (const edge of item.span) if (!starting.has(edge)) starting.set(edge, []);
      starting.get(item.span[0]).push({ event, item });
    }
  }
  const edges = [...starting.keys()].sort((a, b) => a - b);
  let open = [];
  return edges.slice(0, -1).map((start, number) => {
    const piece = characters.slice(start, edges[number + 1]).join("");
    open = open.filter(({ item }) => item.span[1] > start).concat(starting.get(start));
    if (!open.length) return piece;
    const mark = element("mark", "", piece);
    mark.classList.toggle("trigger", open.some(({ event, item }) => event === item));
    mark.classList.toggle("error", open.some(({ item }) => item.error));
    mark.title = [...new Set(open.map(({ item }) => item.label))].join(", ");
    for (const { event } of open) marksOf.get(event).push(mark);
    return mark;
  });
}

function line(item, labelTag) {
  return element(
    "li",
    "",
    element(labelTag, "", item.label),
    " ",
    element("bdi", "", item.text),
    item.text && !item.span && element("small", "", " (not in the text)"),
    item.score !== null && element("small", "", ` ${item.score.toFixed(2)}`),
    item.error && element("em", "", ` ${item.error}`),
  );
}

function side(text, events, heading) {
  const marksOf = new Map(events.map((event) => [event, []]));
  const body = element("p", "text", markedText(text, events, marksOf));
  body.dir = "auto";
  const list = events.map((event) => {
    const entry = line(event, "b");
    entry.append(element("ul", "", event.arguments.map((argument) => line(argument, "small"))));
    const focus = (on) => {
      body.classList.toggle("focused", on);
      for (const mark of marksOf.get(event)) mark.classList.toggle("focus", on);
    };
    entry.onmouseenter = () => focus(true);
    entry.onmouseleave = () => focus(false);
    return entry;
  });
  return element("section", "", heading && element("h4", "", heading), body, element("ul", "", list));
}

function article(doc, type) {
  const headings = isCompared ? ["Gold", "Predicted"] : [];
  const sides = doc.sides.map((events, number) =>
    side(doc.text, events.filter((event) => !type || event.label === type), headings[number]),
  );
  const title = element("h3", "", doc.title, " ", element("small", "", doc.id));
  const failure = doc.error && element("em", "", doc.error);
  return element("article", "", title, failure, element("div", "sides", sides));
}

function show(number) {
  const [type, kind, words] = ["type", "error", "search"].map((id) => byId(id).value);
  const found = documents.filter((doc) => matches(doc, type, kind, words.trim().toLowerCase()));
  page = number;
  const first = page * PAGE_SIZE;
  const shown = found.slice(first, first + PAGE_SIZE);
  byId("documents").replaceChildren(...shown.map((doc) => article(doc, type)));
  byId("count").value = found.length
    ? `${first + 1} to ${first + shown.length} of ${found.length}`
    : "No document matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_SIZE >= found.length;
}

function turn(pages) {
  show(page + pages);
  byId("heading").scrollIntoView();
}

const types = new Set(documents.flatMap((doc) => doc.sides.flat().map((event) => event.label)));
for (const type of [...types].sort()) byId("type").add(new Option(type, type));
for (const kind of [ANY_ERROR, ...errors]) byId("error").add(new Option(kind, kind));
byId("errors").hidden = !isCompared;
for (const id of ["type", "error", "search"]) byId(id).oninput = () => show(0);
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
show(0);
