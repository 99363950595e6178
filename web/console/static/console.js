// What the pages do beyond their links and forms, all of which work without this.
"use strict";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;
root.classList.add("scripted");

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const isTyping = (element) => element?.matches("input:not([type=checkbox]), textarea, select");

function localizeTimes(within) {
  for (const time of all("time", within)) {
    time.title = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    if (time.classList.contains("moment")) time.textContent = time.title;
  }
}

// Live regions are fetched again every few seconds, and replaced unless someone is at work in them.

const served = new Map(); // each region as the server last sent it

function isInUse(region) {
  const selection = getSelection();
  return (
    (isTyping(document.activeElement) && region.contains(document.activeElement)) ||
    all("textarea", region).some((field) => field.value !== field.defaultValue) ||
    (!selection.isCollapsed && region.contains(selection.anchorNode))
  );
}

function replaceRegion(region, fresh) {
  const atEnd = region.scrollHeight - region.scrollTop - region.clientHeight < 40;
  const opened = all("details[open][id]", region).map((details) => details.id);
  const focused = region.contains(document.activeElement) && document.activeElement.getAttribute("href");
  served.set(region.id, fresh.innerHTML);
  region.replaceChildren(...fresh.childNodes);
  localizeTimes(region);
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  if (focused) all("a", region).find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
  if (atEnd && "follow" in region.dataset) region.scrollTop = region.scrollHeight;
}

async function refresh() {
  const response = await fetch(location.href, { headers: { "X-Refresh": "1" } });
  if (!response.ok || response.redirected) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of all("[data-live]")) {
    const fresh = page.getElementById(region.id);
    // A list of drafts must not move under a pointer that is about to approve one.
    const aimedAt = region.querySelector("button:hover");
    if (fresh && fresh.innerHTML !== served.get(region.id) && !isInUse(region) && !aimedAt) replaceRegion(region, fresh);
  }
}

async function keepRefreshing() {
  const lively = all("main [data-live]").length > 1;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, lively ? 2000 : 15000));
    if (!document.hidden) await refresh().catch(() => {}); // the next round tries again
  }
}

document.addEventListener("DOMContentLoaded", () => {
  for (const region of all("[data-live]")) served.set(region.id, region.innerHTML);
  localizeTimes(document);
  restoreEdits();
  for (const list of all("[data-follow]")) list.scrollTop = list.scrollHeight;
  for (const warning of all("[data-if-insecure]")) warning.hidden = isSecureContext;
  const menu = document.querySelector(".side nav"), here = menu?.querySelector("[aria-current]");
  if (here) menu.scrollLeft = here.offsetLeft - menu.clientWidth / 2 + here.clientWidth / 2;
  // After a refusal the page holds what was typed, which a refresh would take away.
  if (menu && !document.querySelector("[role=alert]")) keepRefreshing();
});

// A button loads a new page. The edits that it does not use are carried over in the tab's storage.

const keyOf = (field) => (field.type === "checkbox" ? `${field.name}=${field.value}` : field.name);
const stateOf = (field) => (field.type === "checkbox" ? "checked" : "value");
const postedFields = () => all("form[method=post] :is(input:not([type=hidden]), textarea, select)");
const cannotBeKept = (field) => field.matches("[type=password], [type=file]");
const isUsedBy = (button, field) => field.form === button.form && !button.formNoValidate;

function isUnsaved(field) {
  if ("unsaved" in field.dataset) return true;
  if (field.options) return field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0);
  return field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

function mayLoseEdits(button) {
  const lost = postedFields().some((field) => cannotBeKept(field) && field.value && !isUsedBy(button, field));
  return !lost || confirm("A password or file that you have entered on this page will be lost. Go on?");
}

function keepEdits(button) {
  const edits = postedFields().filter((field) => isUnsaved(field) && !cannotBeKept(field)).map((field) => ({
    key: keyOf(field),
    state: field[stateOf(field)],
    used: isUsedBy(button, field),
    // These say what the edit began from, so that it still cannot overwrite another's change.
    hidden: all("[type=hidden]:not([name=csrf])", field.form).map(({ name, value }) => [name, value]),
  }));
  if (edits.length) sessionStorage.edits = JSON.stringify({ path: location.pathname, edits });
  else sessionStorage.removeItem("edits");
}

function restoreEdits() {
  const kept = JSON.parse(sessionStorage.edits ?? "{}");
  sessionStorage.removeItem("edits");
  for (const { key, state, used, hidden } of kept.path === location.pathname ? kept.edits : []) {
    const field = postedFields().find((field) => keyOf(field) === key);
    if (!field || (used && !document.querySelector("main[data-posted]"))) continue;
    field.dataset.unsaved = "";
    if (used) continue; // the server has shown it again, or something better
    field[stateOf(field)] = state;
    for (const [name, value] of hidden) field.form.elements[name].value = value;
    field.form.classList.add("changed");
    field.closest("details")?.setAttribute("open", "");
  }
}

// Forms

let pressed = null; // the button whose page is on its way

function showSending(text) {
  const list = document.getElementById("messages");
  list.querySelector(".empty")?.remove();
  for (const [role, words] of [["user", text], ["assistant typing", "…"]]) {
    const message = Object.assign(document.createElement("article"), { className: "message " + role });
    message.append(Object.assign(document.createElement("div"), { className: "bubble text", textContent: words }));
    list.append(message);
  }
  list.scrollTop = list.scrollHeight;
}

document.addEventListener("submit", (event) => {
  const form = event.target, button = event.submitter;
  if (form.method !== "post" || !button) return;
  if (form.ariaBusy === "true" || (button.dataset.confirm && !confirm(button.dataset.confirm)) || !mayLoseEdits(button)) return event.preventDefault();
  form.ariaBusy = "true";
  if (button.dataset.busy) button.textContent = button.dataset.busy;
  if ("says" in button.dataset) showSending(form.elements.text.value);
  keepEdits((pressed = button));
});

addEventListener("pageshow", () => {
  pressed = null;
  for (const form of all("form[aria-busy]")) form.ariaBusy = null;
});

document.addEventListener("input", ({ target }) => {
  target.form?.classList.add("changed");
  if (pressed) keepEdits(pressed);
});

document.addEventListener("change", ({ target }) => {
  if (target.form?.matches("[data-auto]") && target.type !== "search") target.form.requestSubmit();
});

document.addEventListener("click", async ({ target }) => {
  const copier = target.closest("[data-copy]");
  if (copier) {
    await navigator.clipboard.writeText(copier.dataset.copy);
    copier.textContent = "Copied";
  } else if (target.closest("[data-theme-switch]")) {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
  }
});

// Keyboard

function buttonForEnter({ target, ctrlKey, metaKey, shiftKey }) {
  if (target.dataset.enterPresses) return target.form.querySelector(`button[value=${target.dataset.enterPresses}]`);
  const sends = ctrlKey || metaKey || ("enterSends" in target.dataset && !shiftKey);
  return target.matches("textarea") && sends ? target.form.querySelector("button.primary") : null;
}

function moveFocus(step) {
  const rows = all("main a.row");
  rows[Math.max(rows.indexOf(document.activeElement) + step, 0)]?.focus();
}

let lastKey = "";
document.addEventListener("keydown", (event) => {
  const { key } = event, leading = lastKey;
  lastKey = "";
  if (isTyping(event.target)) {
    const button = key === "Enter" && !event.isComposing && buttonForEnter(event);
    if (key === "Escape") event.target.blur();
    if (!button) return;
    button.click();
  } else if (event.ctrlKey || event.metaKey || event.altKey) {
    return;
  } else if (leading === "g") {
    all("a[data-key]").find((link) => link.dataset.key === key)?.click();
  } else if (key === "/") {
    document.querySelector("[type=search]")?.select();
  } else if (key === "j" || key === "k") {
    moveFocus(key === "j" ? 1 : -1);
  } else {
    lastKey = key;
    return;
  }
  event.preventDefault();
});
