// Shortcuts and small comforts. Every page works without this file.
const one = (selector) => document.querySelector(selector);
const all = (selector) => document.querySelectorAll(selector);

// A sign-in link carries its credential after the "#", which a browser never sends to a server or a log.
if (one("#sign-in") && location.hash.startsWith("#tk_")) {
  one("[name=secret]").value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
}

for (const talk of all(".talk")) talk.scrollTop = talk.scrollHeight;
for (const current of all("nav [aria-current]")) current.scrollIntoView({ block: "nearest", inline: "center" });

function focusField(panel) {
  const field = panel.querySelector("input:not([type=hidden])");
  field.focus();
  field.select();
}

for (const summary of all(".verdicts summary")) {
  summary.addEventListener("click", (event) => {
    event.preventDefault();
    const panel = summary.parentElement;
    panel.open = !panel.open;
    if (panel.open) focusField(panel);
  });
}

// No single key moves money: a letter chooses the verdict, and Enter gives it.
let armed = null;
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    for (const panel of all(".verdicts details")) panel.open = false;
    document.activeElement.blur();
  }
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.target.closest(".compose")?.querySelector("button").click();
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("input, textarea")) return;
  const key = event.key.toLowerCase();
  if (armed && !["enter", "tab", "shift"].includes(key)) armed.blur(); // or stray typing could press it with a space
  const current = one(".queue [aria-current]");
  const neighbour = { j: current?.nextElementSibling, k: current?.previousElementSibling }[key];
  if (neighbour?.href) neighbour.click();
  const target = [...all("[data-key]")].find((each) => each.dataset.key === key);
  if (!target) return;
  event.preventDefault();
  if (target.matches("summary")) target.click();
  else target.focus();
  armed = target.matches("button") ? target : null;
});

// A second click would be told that the first had already decided it.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.sent) event.preventDefault();
  form.dataset.sent = "yes";
  setTimeout(() => delete form.dataset.sent, 3000);
});
