// Finding a phrase among the words, whatever lies between them: punctuation, line ends or unbuilt sections.

const searchable = (text) => text.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** The items of each place that has the phrase. */
function findPhrase(items, phrase) {
  const wanted = searchable(phrase);
  let text = "";
  const starts = items.map(({ word }) => (text += searchable(word.text)).length - searchable(word.text).length);
  const itemAt = (offset) => firstIndex(starts, (start) => start > offset) - 1;
  const found = [];
  for (let at = wanted ? text.indexOf(wanted) : -1; at >= 0; at = text.indexOf(wanted, at + wanted.length)) {
    // A phrase may begin inside a word only if it ends there too, or it would match across any two words.
    const [first, last] = [itemAt(at), itemAt(at + wanted.length - 1)];
    if (first === last || starts[first] === at || /\S\s+\S|[^\0-\u0dff]/.test(phrase)) found.push(items.slice(first, last + 1));
  }
  return found;
}
