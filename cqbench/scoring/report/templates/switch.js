// Keeps the language in the address, as #java or #java/leaderboard, and the reader's place when it
// changes. The switch itself is CSS.
const choices = [...document.querySelectorAll(".switch input")];
let chosen = choices[0];

const nameOf = (section) => section.id.split("/").pop();
const named = (name) =>
  document.getElementById(`${chosen.id}/${name}`) ?? document.getElementById(name);
const record = (name) => history.replaceState(null, "", `#${chosen.id}${name ? `/${name}` : ""}`);

function followAddress() {
  const parts = location.hash.slice(1).split("/");
  const choice = choices.find((each) => each.id === parts[0]);
  chosen = choice ?? (location.hash ? chosen : choices[0]);
  chosen.checked = true;
  const name = parts[choice ? 1 : 0];
  if (name && named(name)) {
    named(name).scrollIntoView();
    record(name);
  }
}

function switchTo(choice) {
  chosen.checked = true; // to measure the page that the reader was looking at
  const places = [...document.querySelectorAll("section")]
    .filter((section) => section.offsetParent)
    .map((section) => ({ name: nameOf(section), top: section.getBoundingClientRect().top }));
  const atTop = !scrollY;
  chosen = choice;
  chosen.checked = true;
  const kept = places.filter(({ name, top }) => named(name) && top < innerHeight / 3);
  const place = atTop ? undefined : (kept.find(({ top }) => top >= 0) ?? kept.at(-1));
  if (place) {
    const { top, bottom } = named(place.name).getBoundingClientRect();
    // A shorter section must not end above the window.
    scrollBy(0, Math.min(top - place.top, Math.max(top, bottom - innerHeight / 2)));
  }
  record(place?.name);
}

for (const choice of choices) choice.addEventListener("change", () => switchTo(choice));
addEventListener("hashchange", followAddress);
followAddress();
