// Every page works without this script.

// Type-ahead for inputs with data-suggest.
for (const input of document.querySelectorAll("input[data-suggest]")) {
  const list = document.createElement("datalist");
  list.id = `suggestions-${document.querySelectorAll("datalist").length}`;
  input.after(list);
  input.setAttribute("list", list.id);
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const q = input.value;
      const { source = "", level = "term" } = Object.fromEntries(new FormData(input.form));
      const reply = await fetch(`${input.dataset.suggest}?${new URLSearchParams({ q, level, source })}`);
      const names = reply.ok ? await reply.json() : [];
      if (q === input.value) list.replaceChildren(...names.map((name) => new Option(name)));
    }, 120);
  });
}

// A link with data-part gives way to the #part of its page, once it is scrolled near. The page never waits for it.
const watcher = new IntersectionObserver(
  async (seen) => {
    for (const { target: link } of seen.filter((each) => each.isIntersecting)) {
      watcher.unobserve(link);
      const reply = await fetch(link.href);
      const part = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("part");
      if (part) link.replaceWith(part);
    }
  },
  { rootMargin: "600px" },
);
document.querySelectorAll("a[data-part]").forEach((link) => watcher.observe(link));

// Without a limit, a browser takes years of up to six digits.
for (const input of document.querySelectorAll("input[type=date]:not([max])")) input.max = "9999-12-31";

// A file that is too large is refused before it is sent, so that the rest of the form is kept.
for (const input of document.querySelectorAll("input[data-megabytes]")) {
  input.addEventListener("change", () => {
    const tooLarge = input.files[0]?.size > input.dataset.megabytes * 2 ** 20;
    input.setCustomValidity(tooLarge ? `The file is over ${input.dataset.megabytes} MB. Attach a link instead.` : "");
  });
}

// "Select all" ticks the rows that it stands for, and no longer holds once one of them is unticked.
const selectAll = document.querySelector("[name=everything]");
const inAll = document.querySelectorAll("[data-in-all]");
selectAll?.addEventListener("change", () => inAll.forEach((box) => (box.checked = selectAll.checked)));
inAll.forEach((box) => box.addEventListener("change", () => (selectAll.checked &&= box.checked)));

// On a phone, filters that are not in use would push the signals off the screen.
if (matchMedia("(max-width: 46rem)").matches) document.querySelector("details[data-fold]")?.removeAttribute("open");

// Keys. A link, button or field names its own in aria-keyshortcuts, and "?" lists those of the page.
const RELATIONS = { next: "n", prev: "p", up: "u" };
for (const [relation, key] of Object.entries(RELATIONS)) {
  document.querySelector(`main a[rel~=${relation}]:not([aria-keyshortcuts])`)?.setAttribute("aria-keyshortcuts", key);
}
const isField = (element) => element.matches("textarea, select, input:not([type=checkbox], [type=radio])");
const keyed = () => [...document.querySelectorAll("[aria-keyshortcuts]:not(:disabled)")];
const rows = () => [...document.querySelectorAll("main tbody tr")].filter((row) => row.querySelector("a[href]"));

function moveAmongRows(step) {
  const all = rows();
  const at = all.indexOf(document.activeElement.closest("tr"));
  all[at < 0 ? 0 : at + step]?.querySelector("a[href]").focus();
}

function press(target) {
  target.closest("details")?.setAttribute("open", "");
  if (isField(target)) target.focus();
  else target.click();
}

function showKeys() {
  const dialog = document.getElementById("keys");
  const named = keyed().map((each) => [each.getAttribute("aria-keyshortcuts"), each.labels?.[0] ?? each]);
  const lines = named.map(([key, label]) => [key, (label.firstChild?.textContent.trim() || label.textContent).trim()]);
  if (rows().length) lines.unshift(["j", "Down a row"], ["k", "Up a row"], ["Enter", "Open the row"]);
  if (document.querySelector("tbody [type=checkbox]")) lines.push(["x", "Tick the row"]);
  if (document.querySelector("textarea")) lines.push(["Ctrl+Enter", "Save the form that you are typing in"]);
  const element = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });
  dialog.querySelector("dl").replaceChildren(...lines.flatMap(([key, text]) => [element("dt", key), element("dd", text)]));
  dialog.showModal();
}

// Single keys get in the way of speech input, so they can be turned off.
const keysOn = document.getElementById("keys-on");
if (keysOn) {
  keysOn.checked = !localStorage.getItem("keys off");
  keysOn.addEventListener("change", () => localStorage.setItem("keys off", keysOn.checked ? "" : "yes"));
  const opener = document.getElementById("show-keys");
  opener.hidden = false;
  opener.addEventListener("click", showKeys);
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (isField(target)) {
    const buttons = target.form?.querySelectorAll("button:enabled") ?? [];
    // With several buttons, only the person knows which is meant.
    if (key === "Enter" && (event.ctrlKey || event.metaKey) && buttons.length === 1) buttons[0].click();
    if (key === "Escape") target.blur();
    return;
  }
  if (!keysOn?.checked || event.ctrlKey || event.metaKey || event.altKey || target.closest("dialog")) return;
  const own = keyed().find((each) => each.getAttribute("aria-keyshortcuts") === key);
  if (own && !event.repeat) press(own);
  else if (key === "j" || key === "k") moveAmongRows(key === "j" ? 1 : -1);
  else if (key === "x") target.closest("tr")?.querySelector("[type=checkbox]")?.click();
  else if (key === "?") showKeys();
  else return;
  event.preventDefault();
});

// A link to a form leads into its first field.
function enterForm() {
  document.querySelector(":target")?.querySelector("select, textarea, input:not([type=hidden])")?.focus();
}
addEventListener("hashchange", enterForm);
addEventListener("load", enterForm);

// Saving one form reloads the page. Edits in its other forms are sent along, and the server puts them back.
const edited = () => [...document.querySelectorAll("form[method=post][data-unsaved]")];
let leaving = false;
document.addEventListener("input", ({ target }) => target.form?.setAttribute("data-unsaved", ""));
document.addEventListener("submit", ({ target: form }) => {
  if (form.method !== "post") return;
  for (const old of form.querySelectorAll("[name=_other]")) old.remove();
  for (const other of edited().filter((each) => each !== form)) {
    const secret = [...other.querySelectorAll("[type=password]")].map((each) => each.name);
    const entries = [...new FormData(other)].filter(([name]) => name !== "_other" && !secret.includes(name));
    const fields = entries.filter(([, value]) => typeof value === "string");
    const files = entries.map(([, value]) => value.name).filter(Boolean);
    const value = JSON.stringify([new URL(other.getAttribute("action"), location).pathname, fields, files]);
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "_other", value }));
  }
  // A form that answers with a download leaves the page as it is.
  leaving = true;
  setTimeout(() => (leaving = false), 1000);
});

// One key or link would otherwise lose a text that is not saved.
const typedIn = new Set();
document.addEventListener("input", ({ target }) => typedIn.add(target));
const refilled = edited().flatMap((form) => [...form.querySelectorAll("textarea")]);
addEventListener("beforeunload", (event) => {
  const changed = [...typedIn].some((box) => box.matches("form[method=post] textarea") && box.value !== box.defaultValue);
  if (!leaving && (changed || refilled.some((box) => box.value))) event.preventDefault();
});
