// Keeps a slider's handle and its box in step. Only the box is sent, so it is the answer.
"use strict";

{
  const HANDLE_WIDTH = 28;
  const partsOf = (slider) => [slider.querySelector("[type=range]"), slider.querySelector(".number")];

  const showHandle = (slider) => {
    const [range, box] = partsOf(slider);
    const number = box.value.trim() ? Number(box.value.replace(",", ".")) : NaN;
    const isSet = number >= Number(range.min) && number <= Number(range.max);
    if (isSet) range.value = number;
    range.classList.toggle("is-set", isSet);
    range.ariaValueText = isSet ? null : range.dataset.blank;
  };

  const fillBox = (slider) => {
    const [range, box] = partsOf(slider);
    box.value = range.value;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  };

  document.addEventListener("input", ({ target }) => {
    const slider = target.closest(".slider");
    if (slider) (target.type === "range" ? fillBox : showHandle)(slider);
  });

  // The browser ignores a press on the hidden handle, and Safari any tap on the line.
  const moveHandleTo = (event) => {
    const range = event.target;
    if (!range.matches(".slider [type=range]")) return;
    const { left, right, width } = range.getBoundingClientRect();
    const isMirrored = getComputedStyle(range).direction === "rtl";
    const along = (isMirrored ? right - event.clientX : event.clientX - left) - HANDLE_WIDTH / 2;
    const span = range.max - range.min;
    const tapped = Number(range.min) + (span * along) / (width - HANDLE_WIDTH);
    const isOnHandle = (Math.abs(tapped - range.value) / span) * width < HANDLE_WIDTH;
    if (isOnHandle && range.classList.contains("is-set")) return;
    range.value = tapped;
    fillBox(range.closest(".slider"));
  };
  document.addEventListener("pointerup", (event) => event.pointerType === "mouse" || moveHandleTo(event));
  document.addEventListener("click", (event) => event.detail && !event.defaultPrevented && moveHandleTo(event));

  // A page that asks for a mistake to be mended comes with its boxes filled.
  document.addEventListener("step", () => document.querySelectorAll(".slider").forEach(showHandle));
}

// Shows what is left of a timed break. The server keeps the time that counts.
document.addEventListener("step", () => {
  const countdown = document.querySelector(".countdown");
  if (!countdown) return;
  const end = performance.now() + Number(countdown.closest("form").dataset.wait);
  (function tick() {
    const left = Math.max(0, Math.ceil((end - performance.now()) / 1000));
    countdown.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    if (left && countdown.isConnected) setTimeout(tick, 250);
  })();
});
