import { onSubmit, post } from "./api.js";
import { redraw } from "./live.js";
import { signedIn } from "./wallets.js";

document.getElementById(location.hash.slice(1))?.closest(".decision")?.setAttribute("open", "");

onSubmit(document.querySelector("#brief-form"), async (brief, say) => {
  await signedIn();
  await post(`/tokens/${document.body.dataset.mint}/desk`, brief);
  await redraw();
  say("Saved.");
});
