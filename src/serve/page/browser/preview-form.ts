// Choosing whom or what to preview.

import type { Status } from "../../status/schema.ts";
import { asRefusal, call, Refusal } from "./api.ts";
import { byId, empty } from "./dom.ts";
import { previewItem, previewUser, type Subject } from "./preview.ts";

export async function startPreview(currentStatus: () => Status): Promise<void> {
  const choice = byId<HTMLSelectElement>("subject");
  const field = byId<HTMLInputElement>("id");
  const subject = () => choice.value as Subject;
  const sampled = await call<{ users: string[] }>("v1/users?preview=true").catch(asRefusal);
  const suggested = { user: sampled instanceof Refusal ? [] : sampled.users, item: [] as string[] };
  let latest = 0;

  async function show(): Promise<void> {
    const turn = ++latest;
    const [kind, id] = [subject(), field.value];
    const preview = await (kind === "user" ? previewUser : previewItem)(id, currentStatus()).catch(asRefusal);
    // A slow answer must not replace that to a later question.
    if (turn !== latest) return;
    if (preview instanceof Refusal) {
      const title = preview.status === 404 ? `There is no such ${kind}` : "This preview could not be made";
      byId("preview-body").replaceChildren(empty(title, preview.message));
      byId("preview-said").textContent = title;
      return;
    }
    suggested.item = [...new Set([...suggested.item, ...preview.items])];
    byId("suggestions").replaceChildren(...suggested[kind].map((one) => new Option(one, one)));
    byId("preview-body").replaceChildren(...preview.children.filter((child) => child instanceof Node));
    byId("preview-said").textContent = `Showing the ${kind} ${id}.`;
  }

  async function showAnother(): Promise<void> {
    const ids = suggested[subject()];
    field.value = ids[(ids.indexOf(field.value) + 1) % ids.length] ?? "";
    if (field.value) await show();
    else byId("preview-body").replaceChildren(empty("Nothing to preview yet", `Enter the id of any ${subject()}.`));
  }

  byId("ask").addEventListener("submit", (event) => {
    event.preventDefault();
    show();
  });
  choice.addEventListener("change", showAnother);
  byId("another").addEventListener("click", showAnother);
  await showAnother();
}
