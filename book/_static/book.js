// What the theme lacks: controls that keep their state, enlargeable figures, signs that a table
// goes on, and a drawer that closes.

// Keeps an interactive figure's controls in the page's address, and draws it to match them.
function keepControls(root, draw) {
  const controls = [...root.querySelectorAll("select, input")];
  const nameOf = (control) => {
    const label = control.ariaLabel ?? control.labels[0].textContent;
    return control.name || label.match(/\w+/)[0].toLowerCase();
  };
  const asked = new URLSearchParams(location.search);
  for (const control of controls) {
    // Left to itself, a browser restores the controls after the drawing, and tells no one.
    control.autocomplete = "off";
    const value = asked.get(nameOf(control));
    const option = [...(control.options ?? [])].find((each) => each.text === value);
    if (option) option.selected = true;
    else if (value && !control.options) control.value = value;
  }
  root.addEventListener("input", draw);
  root.addEventListener("change", () => {
    const address = new URL(location);
    for (const control of controls) {
      address.searchParams.set(nameOf(control), control.selectedOptions?.[0].text ?? control.value);
    }
    address.hash = root.id;
    history.replaceState(history.state, "", address);
  });
  addEventListener("pageshow", draw);
  let width = root.clientWidth;
  new ResizeObserver(() => {
    if (root.clientWidth !== width) requestAnimationFrame(draw);
    width = root.clientWidth;
  }).observe(root);
  draw();
}

(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  function enlargeFigures() {
    const dialog = make("dialog", { className: "enlarged", ariaLabel: "Enlarged figure" });
    const close = make("button", { textContent: "Close" });
    const view = make("div", { tabIndex: 0, role: "group", ariaLabel: "Figure: scroll to see it all" });
    const whole = make("button", { textContent: "Fit to screen", className: "whole" });
    const showWhole = (on) => (whole.ariaPressed = String(view.classList.toggle("whole", on)));
    dialog.append(close, whole, view);
    dialog.addEventListener("click", ({ target }) => (target === whole ? showWhole() : dialog.close()));
    document.body.append(dialog);
    for (const image of all("article figure > img, article .cell_output > img")) {
      const button = make("button", { className: "enlarge", ariaHasPopup: "dialog" });
      const box = make("div", { className: "figure-box" });
      image.replaceWith(box);
      box.append(button);
      button.append(image, make("span", { textContent: "Enlarge" }));
      button.addEventListener("click", () => {
        view.replaceChildren(make("img", { src: image.src, alt: image.alt }));
        showWhole(false);
        dialog.showModal();
        view.scrollTo(0, 0);
      });
    }
  }

  // A caption inside the scrolling box would be cut off with the table, so it goes above the box.
  function liftCaptions() {
    for (const caption of all("article .pst-scrollable-table-container > table > caption")) {
      const table = caption.parentElement;
      const lifted = make("p", { className: "table-caption", id: table.id });
      lifted.append(...caption.childNodes);
      caption.remove();
      table.removeAttribute("id");
      table.setAttribute("aria-labelledby", lifted.id);
      table.parentElement.before(lifted);
    }
  }

  // Where there is nearly room for a table, slightly smaller type is better than a hidden column.
  function fitTables() {
    for (const table of all("article .pst-scrollable-table-container > table")) {
      const box = table.parentElement;
      table.style.zoom = "";
      const share = box.clientWidth / (box.scrollWidth + 8);
      if (box.scrollWidth > box.clientWidth && share > 0.78) table.style.zoom = share;
    }
  }

  // On a phone, a column of sentences would push a row's name and its numbers apart.
  function stackWordyTables() {
    const WORDY = 25; // letters in a column's average cell
    for (const table of all("article .pst-scrollable-table-container > table:has(thead)")) {
      const rows = [...table.tBodies[0].rows];
      [...table.tHead.rows[0].cells].forEach((heading, column) => {
        const cells = rows.map((row) => row.cells[column]).filter(Boolean);
        for (const cell of cells) cell.dataset.heading = heading.textContent.trim();
        const letters = cells.map((cell) => cell.textContent).join("").match(/\p{L}/gu) ?? [];
        if (column > 0 && letters.length > WORDY * cells.length) table.classList.add("wordy");
      });
    }
  }

  // A number that is partly under the row names could lose its sign, so it shows whole or not at all.
  function hideCoveredNumbers(box) {
    const text = new Range();
    for (const cell of box.querySelectorAll("td:not(:first-child)")) {
      text.selectNodeContents(cell.querySelector("p") ?? cell);
      const edge = cell.parentElement.cells[0].getBoundingClientRect().right;
      const covered = box.scrollLeft > 0 && text.getBoundingClientRect().left < edge;
      cell.classList.toggle("covered", covered && /^\s*[−+.[\d]/.test(cell.textContent));
    }
  }

  function cueScrolling() {
    const boxes = "article :is(.figure-box, .pst-scrollable-table-container, .katex-display .katex-html, .highlight > pre)";
    for (const box of all(boxes)) {
      const cue = make("p", { className: "scroll-cue", ariaHidden: "true", hidden: true });
      (box.closest("div.math, .highlight") ?? box).before(cue);
      const update = () => {
        const beyond = box.scrollWidth - box.clientWidth;
        const [left, right] = [box.scrollLeft > 1, box.scrollLeft < beyond - 1];
        cue.hidden = !left && !right;
        cue.textContent = `${left ? "← " : ""}Scroll for more${right ? " →" : ""}`;
        box.classList.toggle("more-left", left);
        box.classList.toggle("more-right", right);
        if (!cue.hidden) box.tabIndex = 0;
        hideCoveredNumbers(box);
      };
      box.addEventListener("scroll", update);
      new ResizeObserver(() => requestAnimationFrame(update)).observe(box);
      update();
      document.fonts.ready.then(update);
    }
  }

  function closeDrawers() {
    for (const drawer of all("dialog[id$=sidebar-modal]")) {
      drawer.addEventListener("click", (event) => event.target.closest("a") && drawer.close());
    }
  }

  document.addEventListener("DOMContentLoaded", () => {
    enlargeFigures();
    liftCaptions();
    stackWordyTables();
    closeDrawers();
  });
  // By now the equations are set and the figures have their sizes.
  addEventListener("load", () => {
    fitTables();
    addEventListener("resize", fitTables);
    cueScrolling();
  });
})();
