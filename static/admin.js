// Conveniences only: every page of the dashboard works without this script.
"use strict";

const REFRESH_MS = 10000;
const clock = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = clock.format(new Date(time.dateTime));
  }
}

function signInFromLink() {
  const form = document.getElementById("login");
  if (!form || !/^#[0-9a-f]{32,}$/.test(location.hash)) return;
  form.elements.key.value = location.hash;
  history.replaceState(null, "", location.pathname + location.search);
  form.submit();
}

async function keepLive(box) {
  box.closest("p").hidden = false;
  const status = document.getElementById("live-status");
  for (let wait = REFRESH_MS; ; ) {
    await new Promise((resume) => setTimeout(resume, wait));
    if (!box.checked || document.hidden) continue;
    const asked = performance.now();
    const reply = await fetch(location.href).catch(() => null);
    // A busy server is asked less often, since its participants come first.
    wait = Math.min(Math.max(REFRESH_MS, 30 * (performance.now() - asked)), 12 * REFRESH_MS);
    if (reply?.status === 403) return location.reload();
    status.textContent = reply?.ok ? "" : "The server is not answering, so these figures may be old.";
    if (!reply?.ok) continue;
    const page = new DOMParser().parseFromString(await reply.text().catch(() => ""), "text/html");
    showLocalTimes(page);
    for (const fresh of page.querySelectorAll("[data-live]")) {
      const old = document.getElementById(fresh.id);
      // Replacing the focused element would throw a keyboard user back to the top.
      if (!old.querySelector(":focus-visible") && !old.isEqualNode(fresh)) old.replaceWith(fresh);
    }
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.busy) return;
  form.querySelector(".busy")?.remove();
  form.append(Object.assign(document.createElement("p"), { className: "busy hint", role: "status", textContent: form.dataset.busy }));
});

document.addEventListener("click", (event) => {
  if (event.target.closest(".sequence a")) document.querySelector(".sequence ~ details").open = true;
  if (event.target.closest("[data-back]") && history.length > 1) {
    event.preventDefault();
    history.back();
  }
});

// The server cannot know the address by which a proxy offers it.
for (const address of document.querySelectorAll("[data-address]")) {
  address.textContent = new URL(address.textContent, location.href);
}
for (const box of document.querySelectorAll("#keep-live")) keepLive(box);
addEventListener("pageshow", () => document.querySelector(".busy")?.remove());
addEventListener("hashchange", signInFromLink);
showLocalTimes(document);
signInFromLink();
