// The light and the dark theme of every page. They follow the system, unless the button has chosen the other one.
// This is no module: it runs at once, so that a large report does not start in the wrong colours.
{
  const STORAGE_KEY = "kernel-budget-theme";
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const themeButton = document.querySelector("#theme");

  /** A page that a CI server sends in a sandbox has no storage, and forgets the choice. */
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };

  /** "light", "dark", or "" to follow the system. */
  let choice = withStorage((storage) => storage.getItem(STORAGE_KEY)) ?? "";
  const isDark = () => (choice ? choice === "dark" : systemIsDark.matches);

  const drawTheme = () => {
    document.documentElement.style.colorScheme = choice;
    themeButton.setAttribute("aria-pressed", isDark());
  };

  themeButton.addEventListener("click", () => {
    const other = isDark() ? "light" : "dark";
    choice = isDark() === systemIsDark.matches ? other : "";
    withStorage((storage) => storage.setItem(STORAGE_KEY, choice));
    drawTheme();
  });
  systemIsDark.addEventListener("change", drawTheme);
  themeButton.hidden = false;
  drawTheme();
}
