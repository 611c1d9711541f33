import type { z } from "zod";
import type { REPLIES } from "../schemas.ts";

type Reply<Name extends keyof typeof REPLIES> = z.output<(typeof REPLIES)[Name]>;

/** Runs in the browser, from its own source, so it can use nothing outside itself. Users' text is only ever set as text. */
export function runPage(): void {
  const SHOWN_EVENTS = 15;
  const byId = (id: string) => document.getElementById(id) as HTMLInputElement;
  const base = location.pathname.replace(/\/?$/, "/");
  let users: string[] = [];
  let shown = { user: "", items: [] as string[] };
  let turn = 0;

  function element(tag: string, ...children: (Node | string)[]): HTMLElement {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }
  const nameOf = ({ item, title }: { item: string; title?: string }) => (title ? `${title} (${item})` : item);

  async function call<Result>(path: string, body?: object): Promise<Result> {
    const headers = {
      "Content-Type": "application/json",
      ...(byId("key").value && { Authorization: `Bearer ${byId("key").value}` }),
    };
    const reply = await fetch(base + path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
    const answer = await reply.json();
    if (reply.status === 401) byId("key").hidden = false;
    if (!reply.ok) throw new Error(reply.status === 401 ? "Enter the server's API key." : answer.error);
    return answer;
  }

  function attempt(work: () => Promise<void>): void {
    work().catch((error) => {
      byId("status").textContent = error.message;
    });
  }

  function offer(user: string, entry: Reply<"list">["items"][number]): HTMLElement {
    const { rank, item, fallback, because = [], features = [] } = entry;
    const reasons = [
      fallback ? "Popular" : because.length > 0 ? `Because of ${because.map(nameOf).join("; ")}` : "",
      features.map(({ feature, effect }) => `${feature} ${effect > 0 ? "+" : ""}${effect}`).join(", "),
    ];
    const button = element(
      "button",
      `${rank}. ${nameOf(entry)}`,
      ...reasons.filter(Boolean).map((reason) => element("small", reason)),
    );
    button.onclick = () =>
      attempt(async () => {
        await call("v1/events", { events: [{ user, item }] });
        await show();
      });
    const line = element("li", button);
    line.classList.toggle("fresh", shown.user === user && !shown.items.includes(item));
    return line;
  }

  function past(event: Reply<"user">["events"][number]): HTMLElement {
    const facts = [
      event.time?.slice(0, 16).replace("T", " "),
      event.event,
      event.amount !== 1 && `× ${event.amount}`,
      event.live && "live",
    ];
    const line = element("li", nameOf(event), element("small", facts.filter(Boolean).join(" · ")));
    line.classList.toggle("fresh", event.live);
    return line;
  }

  async function show(): Promise<void> {
    const own = ++turn;
    if (users.length === 0) {
      ({ users } = await call<Reply<"users">>("v1/users"));
      byId("users").replaceChildren(...users.map((user) => new Option(user, user)));
    }
    byId("user").value ||= users[0] ?? "";
    const user = byId("user").value;
    const [list, profile] = await Promise.all([
      call<Reply<"list">>("v1/recommend", { user, explain: true }),
      call<Reply<"user">>(`v1/users/${encodeURIComponent(user)}`),
    ]);
    if (own !== turn) return;
    byId("status").textContent = list.degraded ?? "";
    byId("list").replaceChildren(...list.items.map((entry) => offer(user, entry)));
    byId("history").replaceChildren(...profile.events.slice(0, SHOWN_EVENTS).map(past));
    byId("count").textContent = `Events: ${profile.count.toLocaleString("en-US")}. The latest come first, in UTC.`;
    shown = { user, items: list.items.map(({ item }) => item) };
  }

  document.forms[0].onsubmit = (event) => {
    event.preventDefault();
    attempt(show);
  };
  byId("next").onclick = () => {
    byId("user").value = users[(users.indexOf(byId("user").value) + 1) % users.length] ?? "";
    attempt(show);
  };
  attempt(show);
}
