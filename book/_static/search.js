// A search result quotes the passage that matches best, and its link lands on that passage.
(() => {
  const PASSAGES = "h1, h2, h3, h4, tbody tr, dd, pre, p:not(td p, th p, dd p, .scroll-cue)";
  const QUOTED = 240; // letters
  const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];

  // The index holds stems, so "fitting" also finds pages that only say "fitted".
  function termsOf(query) {
    const words = wordsOf(query).filter((word) => !stopwords.includes(word));
    return words.map((word) => {
      const stem = new Stemmer().stemWord(word);
      return word.startsWith(stem) ? stem : stem.slice(0, -1); // "study" has the stem "studi"
    });
  }

  // What a passage is about: a row's or definition's name, or the words that are set in bold.
  function namesOf(passage) {
    if (passage.matches("tr")) return [passage.cells[0]];
    if (passage.matches("dd")) return [passage.previousElementSibling];
    return passage.matches("p") ? [...passage.querySelectorAll("strong")] : [passage];
  }

  function bestPassage(scope, query) {
    const terms = termsOf(query), phrase = ` ${wordsOf(query).join(" ")} `;
    const textOf = (parts) => parts.map((part) => part?.textContent.toLowerCase() ?? "").join(" ");
    let best = null, most = -Infinity;
    for (const passage of scope.querySelectorAll(PASSAGES)) {
      const names = namesOf(passage), own = textOf([passage, ...names]);
      const headings = [passage.closest("table")?.tHead, passage.closest("section")?.querySelector("h1, h2, h3, h4")];
      const found = terms.filter((term) => own.includes(term));
      if (!found.length) continue;
      const implied = terms.filter((term) => !found.includes(term) && textOf(headings).includes(term));
      // "Pursuit" is a better answer to "Pursuit parameters" than "Memory-bound pursuit" is.
      const asked = names.map((name) => wordsOf(name.textContent)).filter((name) => phrase.includes(` ${name.join(" ")} `));
      const named = 4 * Math.max(0, ...asked.map((name) => name.length));
      const place = passage.closest("details") ? -100 : passage.matches("tr") ? 0 : 1;
      const worth = 10 * found.length + 9 * implied.length + named + place;
      if (worth > most) [best, most] = [passage, worth];
    }
    return best;
  }

  function summary(html, query, anchor) {
    const article = new DOMParser().parseFromString(html, "text/html").querySelector("article");
    const unquoted = "div.math, .cell_input, .highlight, .headerlink, .offered, script, style";
    for (const part of article.querySelectorAll(unquoted)) part.remove();
    const scope = (anchor && article.querySelector(`[id="${anchor.slice(1)}"]`)) || article;
    let passage = bestPassage(scope, query);
    if (passage?.matches("h1, h2, h3, h4")) passage = passage.parentElement.querySelector("p:not([class])") ?? passage;
    const quote = Object.assign(document.createElement("p"), { className: "context" });
    if (!passage) {
      quote.textContent = "In this page's code or equations.";
      return quote;
    }
    for (const formula of passage.querySelectorAll(".math")) {
      const set = document.createElement("span");
      katex.render(formula.textContent.slice(2, -2), set, { output: "html", throwOnError: false });
      formula.replaceWith(set.textContent);
    }
    const parts = passage.matches("tr") ? [...passage.cells] : [passage];
    const text = parts.map((part) => part.textContent.trim()).filter(Boolean).join(" · ");
    const first = Math.min(...termsOf(query).map((term) => text.toLowerCase().indexOf(term)).filter((at) => at >= 0), text.length);
    const start = first < QUOTED / 2 || first === text.length ? 0 : text.lastIndexOf(" ", first - QUOTED / 4) + 1;
    const end = start + QUOTED < text.length ? text.lastIndexOf(" ", start + QUOTED) : text.length;
    quote.textContent = `${start ? "… " : ""}${text.slice(start, end)}${end < text.length ? " …" : ""}`;
    return quote;
  }

  function improveResults(results, query) {
    Search.makeSearchSummary = (html, _, anchor) => summary(html, query, anchor);
    new MutationObserver(() => {
      for (const link of results.querySelectorAll("a:not([href*='?'])")) {
        const [page, anchor] = link.getAttribute("href").split("#");
        link.setAttribute("href", `${page}?${new URLSearchParams({ found: query })}${anchor ? `#${anchor}` : ""}`);
      }
    }).observe(results, { childList: true, subtree: true });
  }

  function landOnMatch() {
    const address = new URL(location), query = address.searchParams.get("found");
    if (!query) return;
    address.searchParams.delete("found");
    history.replaceState(history.state, "", address);
    // A link to a table is a link to the row that matches.
    const table = location.hash && document.querySelector(`table[aria-labelledby="${location.hash.slice(1)}"]`);
    const scope = table || document.querySelector("article");
    const best = location.hash && !table ? null : bestPassage(scope, query);
    for (const term of termsOf(query)) _highlightText(table ? best ?? table : scope, term, "highlighted");
    best?.classList.add("best-match");
    best?.closest("details")?.setAttribute("open", "");
    best?.scrollIntoView({ block: "center", behavior: "instant" });
  }

  document.addEventListener("DOMContentLoaded", () => {
    const results = document.getElementById("search-results");
    if (results) improveResults(results, new URLSearchParams(location.search).get("q") ?? "");
  });
  // By now the equations are set and the figures have their sizes.
  addEventListener("load", () => document.fonts.ready.then(landOnMatch));
})();
