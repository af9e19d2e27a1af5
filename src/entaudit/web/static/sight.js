// What has been in sight. A verdict waits until all that it covers has been on the screen.

const TOLERANCE_PX = 1;

/**
 * Something that must be seen before a verdict.
 * @typedef {object} Required
 * @property {() => void} note    Record what is in sight now.
 * @property {() => boolean} isSeen
 * @property {() => void} reveal  Scroll to the first part that has not been seen.
 */

/** @type {Required[]} */
const required = [];

/** The top and bottom of as much of a box as the window shows above the verdict keys. */
export function sightOf(box) {
  const { top, bottom } = box.getBoundingClientRect();
  const floor = document.querySelector("footer")?.getBoundingClientRect().top ?? innerHeight;
  return { top: Math.max(top, 0) - TOLERANCE_PX, bottom: Math.min(bottom, floor, innerHeight) + TOLERANCE_PX };
}

/** Whether all of an element is in sight in the box that clips it. */
export function isInSight(element, box) {
  const { top, bottom } = element.getBoundingClientRect(), sight = sightOf(box);
  return top >= sight.top && bottom <= sight.bottom;
}

/** Scroll a box, and a short window too, so that what `topNow()` locates comes to the top of the box. */
export function scrollToTop(box, topNow) {
  box.scrollTop += topNow() - box.getBoundingClientRect().top;
  scrollBy(0, topNow());
}

/** @param {Required} part */
export function requireSeen(part) {
  required.push(part);
}

/** Require each row of a scrolling box that has a `data-must-see` key to be seen, from its top to its bottom. */
export function requireRowsSeen(box) {
  const shareSeen = new Map();
  const shareOf = (row) => shareSeen.get(row.dataset.mustSee) ?? 0;
  const unseen = () => [...box.querySelectorAll("[data-must-see]")].filter((row) => shareOf(row) < 1 && row.offsetHeight > 0);

  function unseenTop(row) {
    const { top, height } = row.getBoundingClientRect();
    return top + shareOf(row) * height;
  }

  requireSeen({
    note() {
      for (const row of unseen()) {
        const sight = sightOf(box), { top, height } = row.getBoundingClientRect();
        if (unseenTop(row) >= sight.top) shareSeen.set(row.dataset.mustSee, Math.max(shareOf(row), (sight.bottom - top) / height));
      }
    },
    isSeen: () => unseen().length === 0,
    reveal() {
      const [row] = unseen();
      // A row that fits in the box is shown whole. A taller one goes on from where it was cut.
      const fits = row.offsetHeight <= box.clientHeight;
      scrollToTop(box, () => (fits ? row.getBoundingClientRect().top : unseenTop(row)));
    },
  });
}

/** Record what is in sight. Call it only for a layout that the person gets to see. */
export function noteSeen() {
  for (const part of required) part.note();
}

export const isAllSeen = () => required.every((part) => part.isSeen());

/** Scroll each box to the first thing in it that has not been seen. */
export function revealUnseen() {
  const unseen = required.filter((part) => !part.isSeen());
  // In a window that scrolls itself, showing one box would hide another.
  const scrolls = document.documentElement.scrollHeight > innerHeight;
  for (const part of scrolls ? unseen.slice(0, 1) : unseen) {
    part.reveal();
    part.note();
  }
}

// In the capture phase, the page is still as the person saw it when they acted.
for (const name of ["keydown", "pointerdown", "wheel", "scroll"]) addEventListener(name, noteSeen, { capture: true, passive: true });
