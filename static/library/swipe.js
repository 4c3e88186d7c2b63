// Swiping left and right with a finger. The picture follows it.

const MIN_DISTANCE = 50; // pixels

// `go` gets 1 for a swipe to the left, which asks for what comes next, and -1 for one to the right.
export function onSwipe(area, go) {
  let start = null;
  const shift = (pixels) => area.style.setProperty("--swiped", `${pixels}px`);
  const isZoomed = () => visualViewport.scale > 1.01;
  // Zoomed in, a finger moves the picture, which the browser does.
  visualViewport.addEventListener("resize", () => area.classList.toggle("zoomed", isZoomed()));
  area.addEventListener("pointerdown", (event) => (start = event.isPrimary && event.pointerType !== "mouse" && !isZoomed() ? event : null));
  area.addEventListener("pointermove", ({ clientX }) => start && shift(clientX - start.clientX));
  for (const kind of ["pointerup", "pointercancel"]) {
    area.addEventListener(kind, ({ clientX, clientY }) => {
      const [across, down] = start ? [clientX - start.clientX, clientY - start.clientY] : [0, 0];
      start = null;
      shift(0);
      if (kind === "pointerup" && Math.abs(across) > Math.max(MIN_DISTANCE, Math.abs(down))) go(-Math.sign(across));
    });
  }
}
