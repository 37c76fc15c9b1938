// Posts each form as the browser would and swaps the reply in, adding what only a browser knows.
// The server ignores a repeated step, so sending again is always safe.
"use strict";

const connection = document.getElementById("connection");
const TIMEOUT_MS = 15000;
const SLOW_MS = 800;
let step;

const find = (selector) => document.querySelector(selector);
const say = (message) => (connection.textContent = connection.dataset[message] ?? "");
const parse = async (reply) => new DOMParser().parseFromString(await reply.text(), "text/html");
const backOff = (tries) => Math.min(500 * 2 ** tries, 5000) * (0.5 + Math.random());

// A browser may refuse storage, above all in a frame.
function attempt(action, otherwise) {
  try {
    return action();
  } catch {
    return otherwise && attempt(otherwise);
  }
}

// The tab keeps its proof of consent and its draft under the form's seal, which names the person.
function recall() {
  return attempt(() => JSON.parse(sessionStorage.getItem(step.seal)), () => history.state?.[step.seal]);
}

function keep(values) {
  const kept = { ...recall(), ...values };
  attempt(
    () => sessionStorage.setItem(step.seal, JSON.stringify(kept)),
    () => history.replaceState({ [step.seal]: kept }, ""),
  );
}

function identifyAs(proof) {
  const { owner, browser } = step.form.elements;
  owner.value ||= proof.owner;
  browser.value = proof.browser;
  keep({ owner: owner.value, browser: browser.value });
  for (const text of step.form.querySelectorAll("[data-for]")) {
    text.hidden = (text.dataset.for === "owner") !== Boolean(owner.value);
  }
  revealFeedback(step).catch(() => {});
}

// The link alone shows nobody's answers, so after a reload we ask again with the tab's proof.
async function revealFeedback({ form, name }) {
  const withheld = find("[data-withheld]");
  if (!withheld) return;
  const body = new URLSearchParams(new FormData(form));
  body.delete("step");
  const page = await parse(await fetch(form.action, { method: "POST", body }));
  if (page.querySelector("[name=step]").value === name) withheld.replaceWith(page.getElementById("feedback"));
}

const tabs = attempt(() => new BroadcastChannel("unanchor"));
tabs?.addEventListener("message", ({ data }) => {
  if (!step.seal || data.seal !== step.seal) return;
  const { owner, browser } = step.form.elements;
  if (data.isNew) tabs.postMessage({ seal: step.seal, proof: { owner: owner.value, browser: browser.value } });
  if (data.proof && step.isNew && (data.proof.owner || !owner.value)) identifyAs(data.proof);
  if (data.answered && data.answered === step.name && !step.holds.has("sending")) say("elsewhere");
});

function restoreDraft(draft) {
  if (!draft || draft.name !== step.name) return keep({ draft: null });
  step.pasted = new Set(draft.pasted);
  for (const [name, value] of Object.entries(draft.values)) {
    for (const field of step.form.querySelectorAll(`[name="${CSS.escape(name)}"]`)) {
      if (field.type !== "radio") field.value = value;
      else if (field.value === value) field.checked = true;
      else continue;
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
  }
}

document.addEventListener("input", ({ target }) => {
  if (!target.name || !step.seal) return;
  step.values[target.name] = target.value;
  keep({ draft: { name: step.name, values: step.values, pasted: [...step.pasted] } });
});

// Nothing but a way out, such as a withdrawal, is sent while a hold is on. Returns the function that lifts this one.
function hold(reason, { isShown = true } = {}) {
  const { holds, form } = step;
  const show = () => {
    for (const button of form.querySelectorAll("button:not([formnovalidate])")) {
      button.ariaDisabled = holds.size ? "true" : null;
    }
  };
  holds.add(reason);
  if (isShown) show();
  return () => (holds.delete(reason), show());
}

function awaitImage(image, onSeen) {
  if (!image || (image.complete && image.naturalWidth)) return onSeen();
  const [source, release] = [image.src, hold("image")];
  const explain = () => image.isConnected && say("image");
  const slow = setTimeout(explain, SLOW_MS);
  let tries = 0, retry;
  const retryIn = (ms) => {
    clearTimeout(retry);
    retry = setTimeout(() => {
      if (!image.isConnected) return;
      image.src = `${source}?try=${++tries}`;
      retryIn(TIMEOUT_MS * (tries + 1)); // ever longer, so that a slow line gets there in the end
    }, ms);
  };
  retryIn(image.complete ? 0 : TIMEOUT_MS);
  image.onerror = () => (explain(), retryIn(backOff(tries)));
  image.onload = () => {
    if (!image.isConnected) return;
    [slow, retry].forEach(clearTimeout);
    say("");
    release();
    onSeen();
  };
}

// One more press at the same spot must not count on a page that nobody has read yet.
function guardSpot({ box, name, at, isTouch }) {
  const answers = find(".answer .choices");
  const isOtherControl = !find("#progress") || name !== (answers ? "answer" : "next");
  if (answers && isOtherControl) {
    // Move the answers off the spot, or every stray press would go to the one that lies there.
    const { top, bottom } = answers.getBoundingClientRect();
    if (top < box.bottom && bottom > box.top) step.form.style.paddingTop = `${box.bottom - top + 8}px`;
  }
  // A mouse needs no shield here: the listeners below ignore a double click's second half.
  if (!isOtherControl && !isTouch && performance.now() - at < 500) return;
  const shield = document.body.appendChild(document.createElement("div"));
  shield.style.cssText = `position: fixed; ${["top", "left", "width", "height"].map((side) => `${side}: ${box[side]}px`).join(";")}`;
  setTimeout(() => shield.remove(), 400);
}

for (const type of ["mousedown", "click"]) {
  document.addEventListener(type, (event) => {
    if (event.detail > 1 && performance.now() - step.shownAt < 600) event.preventDefault();
  }, true);
}

function beginStep(before) {
  const form = find("form[data-seal]");
  step = {
    form,
    seal: form?.dataset.seal,
    name: form?.elements.step?.value,
    press: before?.press,
    shownAt: performance.now(),
    // It may have been read before this clock started: ahead of a reload, or in another tab.
    restarted: !before || Boolean(find("#notice")),
    awayMs: 0,
    hiddenAt: document.hidden ? performance.now() : null,
    copied: 0,
    pasted: new Set(),
    values: {},
    holds: new Set(),
  };
  document.dispatchEvent(new Event("step"));
  if (!form) return;

  const kept = recall();
  step.isNew = !before && !kept;
  identifyAs(kept ?? { owner: "", browser: form.elements.browser.value });
  if (step.isNew) tabs?.postMessage({ seal: step.seal, isNew: true });
  if (before?.name && before.name !== step.name) tabs?.postMessage({ seal: step.seal, answered: before.name });
  restoreDraft(kept?.draft);

  if (form.dataset.wait) {
    const release = hold("reading");
    setTimeout(() => {
      release();
      form.querySelector("#wait").style.visibility = "hidden";
    }, Number(form.dataset.wait));
  }
  awaitImage(find("article img"), () => {
    step.shownAt = performance.now();
    if (step.press) guardSpot(step.press);
  });
}

function pause(ms) {
  return new Promise((resume) => {
    setTimeout(resume, ms);
    addEventListener("online", resume, { once: true });
  });
}

async function postUntilAnswered(url, body) {
  body.set("first_try", 1);
  for (let tries = 0; ; tries++) {
    try {
      const reply = await fetch(url, { method: "POST", body, signal: AbortSignal.timeout?.(TIMEOUT_MS) });
      if (reply.status < 500) {
        const page = await parse(reply);
        // A proxy's or a hotspot's own page is not an answer from the study.
        if (page.getElementById("connection")) return page.querySelector("main");
      }
    } catch {
      // Offline, or no reply in time: say so below, and try again.
    }
    body.delete("first_try");
    say("unsaved");
    await pause(backOff(tries));
  }
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (form !== step.form || !button) return;
  event.preventDefault();
  const box = button.getBoundingClientRect();
  step.press = { box, name: button.name, at: performance.now(), isTouch: step.isTouch };
  if (button.formNoValidate ? step.holds.has("sending") : step.holds.size) return;
  hold("sending", { isShown: false });
  if (button.name === "withdraw") keep({ draft: null });

  const body = new URLSearchParams(new FormData(form));
  if (button.name) body.set(button.name, button.value);
  body.set("response_ms", Math.round(performance.now() - step.shownAt));
  body.set("restarted", Number(step.restarted));
  body.set("away_ms", Math.round(step.awayMs));
  body.set("copied", step.copied);
  body.set("driven", navigator.webdriver ? 1 : 0);
  if (step.pasted.size) body.set("pasted", [...step.pasted].join(" "));

  const timers = [setTimeout(hold, 300, "sending"), setTimeout(say, SLOW_MS, "unsaved")];
  const main = await postUntilAnswered(form.action, body);
  timers.forEach(clearTimeout);
  say("");
  find("main").replaceWith(main);
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
  beginStep(step);
});

document.addEventListener("pointerdown", (event) => (step.isTouch = event.pointerType !== "mouse"));
document.addEventListener("visibilitychange", () => {
  if (step.hiddenAt !== null) step.awayMs += performance.now() - step.hiddenAt;
  step.hiddenAt = document.hidden ? performance.now() : null;
});
document.addEventListener("copy", () => (step.copied = 1));
document.addEventListener("paste", (event) => event.target.name && step.pasted.add(event.target.name));

beginStep();
