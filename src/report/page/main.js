// The frame of the page. The address names a tab and a place in it, as in `#tests/3/17`, so every view has a link.

import { data } from "./data.js";
import { fill, h } from "./dom.js";
import { failures } from "./failures.js";
import { logs } from "./logs.js";
import { mutants } from "./mutants.js";
import { overview, verdicts } from "./overview.js";
import { button } from "./parts.js";
import { requirements } from "./requirements.js";
import { searches } from "./searches.js";
import { tests } from "./tests.js";
import { times } from "./times.js";
import { transitions } from "./transitions.js";
import { number } from "./words.js";

const views = [searches, overview, failures, tests, transitions, requirements, times, logs, mutants].filter(
  (it) => it.isShown,
);
const tabs = views.map(({ name, title, count }) =>
  h("a", { href: `#${name}` }, title, count !== undefined && h("small", {}, number(count))),
);
const main = h("main", { tabindex: -1 });

function route() {
  const [name, ...position] = location.hash.slice(1).split("/");
  const view = views.find((view) => view.name === name) ?? views[0];
  tabs.forEach((tab, index) => tab.setAttribute("aria-current", views[index] === view ? "page" : "false"));
  const hadFocus = main.contains(document.activeElement);
  fill(main, view?.show(...position.map((part) => Math.abs(parseInt(part)) || 0)));
  if (hadFocus) main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const headline = [
  h("h1", {}, data.title),
  verdicts(),
  h("span", { class: "spacer" }),
  button("◐", "Switch between light and dark", switchTheme),
];
document.body.append(
  h("header", {}, h("div", { class: "tools" }, headline), h("nav", { "aria-label": "Parts of the report" }, tabs)),
  main,
  h("footer", {}, `Written by traipse ${data.version}`),
);
addEventListener("hashchange", route);
route();
