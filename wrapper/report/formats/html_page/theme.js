// The light and the dark theme. They follow the system until the button is pressed.
import {$} from "./dom.js";

function chooseTheme(dark) {
  document.documentElement.classList.toggle("dark", dark);
  $("#theme").setAttribute("aria-pressed", dark);
}

// This runs before the data is read, so that a large report does not start in the wrong colours.
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
systemIsDark.addEventListener("change", () => chooseTheme(systemIsDark.matches));
$("#theme").addEventListener("click", () => chooseTheme(!document.documentElement.classList.contains("dark")));
chooseTheme(systemIsDark.matches);
