// Asking before a new tag is added beside one of nearly its name, as Dogs beside Dog.

import { $, ask } from "./common.js";

// `work` takes a name, and the API's `if_similar`. It resolves to what that gave, or to false if the user cancels.
export async function unlessSimilar(name, work, useInstead = (similar) => work(similar)) {
  try {
    return await work(name, "ask");
  } catch (error) {
    if (!error.similar) throw error;
    const dialog = $("#similar");
    $("h2", dialog).textContent = `There is a tag called ${error.similar}`;
    $("[value=use]", dialog).textContent = `Use ${error.similar}`;
    $("[value=add]", dialog).textContent = `Add ${name} as another tag`;
    return ask(dialog, ({ choice }) => () => (choice === "use" ? useInstead(error.similar) : work(name, "add")));
  }
}
