// Long work is done in slices, and the browser answers the user between them.

const SLICE_MILLISECONDS = 12;
let sliceEnd = 0;

/** Lets the browser run. A timer would do, but timers are slowed down in a tab that is not in front. */
export async function pause() {
  await new Promise((resolve) => {
    const {port1, port2} = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  sliceEnd = performance.now() + SLICE_MILLISECONDS;
}

/** Calls `visit` on each item. Reading the clock takes time too, so it is read once in `batch` items. */
export async function inSlices(items, visit, batch = 100) {
  for (let i = 0; i < items.length; i++) {
    visit(items[i]);
    if (i % batch === batch - 1 && performance.now() > sliceEnd) await pause();
  }
}
