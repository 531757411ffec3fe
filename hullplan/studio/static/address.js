// The page's address holds the seed and the choices, by the command's names.

const LISTS = ["with", "without", "hazards", "connection_maps", "sheet"];
const DIE = ["sides", "face", "x", "y"];

export function addressOf(choices) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(choices ?? {})) {
    const text =
      name === "drop" ? value.map((die) => DIE.map((part) => die[part]).join("_")) : value;
    query.set(name, text);
  }
  return query.size ? `/?${query}`.replaceAll("%2C", ",") : "/";
}

/** The server checks them, as it does the command's. */
export function choicesIn(search) {
  const choices = Object.fromEntries(new URLSearchParams(search));
  for (const name of LISTS) if (name in choices) choices[name] = choices[name].split(",");
  if ("drop" in choices) {
    const die = (text) => Object.fromEntries(text.split("_").map((part, i) => [DIE[i], part]));
    choices.drop = choices.drop.split(",").map(die);
  }
  return choices;
}
