// Runs once for each panel, with its `element` and Gradio's `trigger`.
let pressed = null;
element.addEventListener("click", (event) => {
  const control = event.target.closest("[data-do]");
  if (!control) return;
  pressed = { ...control.dataset };
  if (pressed.do === "show") document.body.dataset.wanted = `exhibit-${pressed.value}`;
  trigger("click", pressed);
});

// A panel is drawn anew after a press, which must not cost a keyboard its place.
new MutationObserver(() => {
  if (pressed && document.activeElement === document.body) {
    element.querySelector(`button[data-do="${pressed.do}"][data-value="${CSS.escape(pressed.value)}"]`)?.focus({ preventScroll: true });
  }
  const link = element.querySelector("a[download]");
  if (link && link.href !== element.dataset.fetched) {
    element.dataset.fetched = link.href;
    link.click();
  }
}).observe(element, { childList: true, subtree: true, attributeFilter: ["href"] });
