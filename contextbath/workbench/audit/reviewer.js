// Draws the views of desk.py. Every text goes in as a text node, never as markup.

const PATIENCE_MS = 5000;
// Nobody reads a card faster, so an answer that comes sooner was meant for the card before.
const READING_MS = 400;
const KEYS = {
  y: "confirm", n: "reject", s: "skip", arrowright: "skip", b: "back", arrowleft: "back",
  g: "unanswered", u: "clear", m: "widen", "/": "search", a: "add", l: "list",
};
const OUTCOMES = {
  stale: "stale, kept the old without the new", both: "kept both", "new only": "kept the new only", neither: "kept neither",
  unclear: "unclear, it paraphrases",
};
const DEAD = "The kernel does not answer, so nothing can be saved. If it was restarted, run the cells again: " +
  "your answers are in the file. If it is only busy, this comes back when it is done.";

function h(spec, properties, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes.filter(Boolean));
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const place = (line) => (line.message === null ? line.speaker : `${line.speaker} · ${line.message}`);

function turnsOf(side) {
  return side.turns.map((turn) =>
    turn.skipped
      ? h("div.cb-gap", {}, `${turn.skipped} more message(s)`)
      : h(`div.cb-turn.cb-${turn.speaker}.${turn.quote ? "cb-own" : ""}`, {},
          h("span.cb-who", {}, place(turn)),
          h("span.cb-text", {}, turn.before, turn.quote && h("mark", {}, turn.quote), turn.after)));
}

function select(label, options, chosen, onchange) {
  const choices = options.map((name) => h("option", { value: name, selected: name === chosen }, name));
  return h("select", { ariaLabel: label, onchange: (event) => onchange(event.target.value) }, choices);
}

function button(act, label, action, { key, value, isOff, style = "" } = {}) {
  // The second click of a double click would land on whatever the first one brought up.
  const onclick = (event) => event.detail > 1 || act(action, value);
  return h(`button.${style}`, { onclick, disabled: Boolean(isOff) }, label, key && h("kbd", {}, key));
}

function toolbar(view, act) {
  const card = view.card;
  const isOff = !(card?.old && card?.new);
  return h("div.cb-bar", {},
    button(act, "Confirm", "confirm", { key: "Y", isOff, style: "cb-yes" }),
    button(act, "Reject", "reject", { key: "N", isOff, style: "cb-no" }),
    button(act, "Back", "back", { key: "←" }),
    button(act, "Skip", "skip", { key: "→", isOff: view.end }),
    button(act, "Next unanswered", "unanswered", { key: "G" }),
    button(act, "Search", "search", { key: "/" }),
    button(act, "Add a correction", "add", { key: "A" }),
    button(act, view.answers ? "Close the list" : `My answers (${view.count})`, "list", { key: "L" }),
    select("Cards to show", view.filters, view.filter, (name) => act("filter", name)));
}

function sideOf(title, side, total, choices) {
  const where = side && (side.message === null ? "among the notes" : `${side.speaker}, message ${side.message} of ${total}`);
  return h("section", {},
    h("div.cb-head", {}, h("b", {}, title), side && ` ${where}`),
    choices,
    side ? h("div.cb-turns", {}, turnsOf(side)) : h("div.cb-quiet", {}, `Press ${title} beside a line that the search finds.`));
}

function choicesOf(card, act) {
  return card.choices.length > 1 && h("div.cb-choices", {}, card.choices.map((choice, at) =>
    h("button.cb-choice", { onclick: () => act("choose", at), ariaPressed: String(choice.isChosen), title: choice.text },
      h("kbd", {}, String(at + 1)), h("span.cb-who", {}, place(choice)), h("span.cb-text", {}, choice.text))));
}

function searchOf(search, act) {
  const onkeydown = (event) => {
    if (event.key === "Enter") act("search", event.target.value);
  };
  const placeholder = "Words to find in this transcript, then Enter";
  const found = search.query.trim() ? `${search.total} line(s) have these words` : "What the person said";
  return h("div.cb-search", {},
    h("div.cb-bar", {}, h("input", { type: "text", value: search.query, placeholder, ariaLabel: placeholder, onkeydown }),
      h("span.cb-quiet", {}, found)),
    h("div.cb-hits", {},
      search.hits.map((hit, value) => h("div.cb-turn.cb-hit", {},
        button(act, "Old", "old", { value, style: hit.isOld ? "cb-yes" : "" }),
        button(act, "New", "new", { value, style: hit.isNew ? "cb-yes" : "" }),
        h("span.cb-who", {}, place(hit)), h("span.cb-text", {}, hit.text))),
      search.total > search.hits.length && button(act, "More lines", "more")));
}

function cardOf(view, act) {
  const card = view.card;
  const transcript = card.transcripts.length > 1
    ? select("Transcript", card.transcripts, card.transcript, (name) => act("add", name))
    : h("span.cb-quiet", {}, card.transcript);
  return [
    h("div.cb-bar", {}, h("b.cb-title", {}, card.title), transcript,
      card.verdict && h(`span.cb-chip.cb-${card.verdict}`, {}, card.verdict),
      card.isSaved && button(act, "Remove this answer", "clear", { key: "U" })),
    h("div.cb-question", {}, card.question),
    card.why && h("div.cb-quiet", {}, card.why),
    h("div.cb-bar", {},
      card.outcomes.map(([name, outcome]) =>
        h(`span.cb-chip.${outcome === "stale" ? "cb-stale" : ""}`, {}, `${name}: ${OUTCOMES[outcome] ?? outcome}`)),
      button(act, view.isWide ? "Less context" : "More context", "widen", { key: "M", style: "cb-end" })),
    card.search && searchOf(card.search, act),
    h("div.cb-sides", {}, sideOf("New", card.new, card.messages), sideOf("Old", card.old, card.messages, choicesOf(card, act))),
  ];
}

function answersOf(answers, act) {
  if (!answers.length) return h("div.cb-question", {}, "No answers yet.");
  return h("div.cb-answers", {}, answers.map((answer, value) => h("div.cb-answer", {},
    h("div.cb-bar", {},
      h(`span.cb-chip.cb-${answer.verdict}`, {}, answer.verdict + (answer.relation === "contradicts" ? " contradiction" : "")),
      h("span.cb-quiet", {}, answer.case + (answer.message === null ? "" : `, message ${answer.message}`)),
      button(act, "Change", "open", { value, style: "cb-end" }), button(act, "Remove", "remove", { value })),
    ["old", "new"].map((side) => h("div.cb-turn", {}, h("span.cb-who", {}, side), h("span.cb-text", {}, answer[side]))))));
}

function render({ model, el }) {
  const banner = h("div.cb-banner", { role: "alert" }, "Waiting for the kernel…");
  const body = h("fieldset");
  const root = h("div.cb-reviewer.tex2jax_ignore.mathjax_ignore", { tabIndex: 0 }, banner, body);
  root.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the keys as commands
  let view, timer, lastAction, readableAt = 0;

  function die() {
    banner.replaceChildren(DEAD, " ", h("button", { onclick: () => send({ action: "show" }) }, "Try again"));
    banner.hidden = false;
    body.disabled = true;
  }

  function send(message) {
    timer ??= setTimeout(die, PATIENCE_MS);
    try {
      model.send(message);
    } catch {
      die();
    }
  }

  function act(action, value) {
    const isAnswer = action === "confirm" || action === "reject";
    if (!view || body.disabled || (isAnswer && (!view.card || performance.now() < readableAt))) return;
    lastAction = action;
    send({ action, value, turn: view.turn });
  }

  function draw(next) {
    clearTimeout(timer);
    timer = undefined;
    if (view && next.card?.title !== view.card?.title) readableAt = performance.now() + READING_MS;
    const hadFocus = root.contains(document.activeElement);
    const scrolled = lastAction === "search" ? 0 : body.querySelector(".cb-hits, .cb-answers")?.scrollTop;
    view = next;
    banner.hidden = true;
    body.disabled = false;
    const message = h(`span.${view.error ? "cb-error" : "cb-notice"}`, { role: "status" }, view.error || view.notice);
    const main = view.card ? cardOf(view, act) : view.answers ? answersOf(view.answers, act) : h("div.cb-question", {}, view.end);
    const hint = h("span.cb-hint.cb-end", {}, "Click here to use the keys");
    body.replaceChildren(h("div", {}, toolbar(view, act), h("div.cb-bar.cb-quiet", {}, view.status, message, hint), main));
    body.querySelector(".cb-hits, .cb-answers")?.scrollTo(0, scrolled ?? 0);
    const box = ["search", "add"].includes(lastAction) && body.querySelector("input");
    if (hadFocus) (box || root).focus({ preventScroll: true });
  }

  root.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape") root.focus({ preventScroll: true });
    if (event.target.matches("input, select")) return;
    const action = /^[1-9]$/.test(event.key) ? "choose" : KEYS[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) act(action, action === "choose" ? event.key - 1 : undefined);
  });
  model.on("msg:custom", draw);
  // The widget manager says this when the kernel restarts, dies or comes back. Only a reply proves it alive.
  model.on("comm_live_update", () => {
    die();
    send({ action: "show" });
  });
  el.append(root);
  send({ action: "show" });
  return () => clearTimeout(timer);
}

export default { render };
