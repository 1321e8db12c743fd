/** When the focused control leaves the page, moves the focus to the nearest part that stays, or to the graph. */
export function keepFocus(): void {
  let path: EventTarget[] = [];
  addEventListener("focusin", (event) => {
    path = event.composedPath();
  });
  new MutationObserver(() => {
    const [focused, ...around] = path.filter((target) => target instanceof Element);
    if (!focused || focused.isConnected || document.activeElement !== document.body) return;
    const part = around.find((element) => element.isConnected);
    const heir = part?.closest("#network")?.querySelector("#graph") ?? part;
    if (heir === document.body || !(heir instanceof HTMLElement || heir instanceof SVGElement)) return;
    if (!heir.hasAttribute("tabindex")) heir.tabIndex = -1;
    heir.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}

/** Whether a key went to a field, and so is no shortcut. */
export function isTyping({ target }: KeyboardEvent): boolean {
  return target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
}
