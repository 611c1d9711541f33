import { html } from "./html.js";
import { picture } from "./pictures.js";

const HEADINGS = {
  "for-you": "Picked for you",
  trending: "Trending now",
  "recently-viewed": "Recently viewed",
  "buy-again": "Buy again",
  together: "Goes well with this",
  similar: "More like this",
  browse: "All products, best for you first",
  catalogue: "From the catalogue",
};

const money = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const departmentOf = ({ fields }) => `${fields.category}`.split(".")[0];
const priceOf = ({ fields }) => money.format(fields.price);

/** The link has the shelf's id, so that the click and any purchase are credited to it. */
const card = (product, id) => html`
  <li><a href="/product?${new URLSearchParams({ item: product.item, ...(id && { from: id }) })}">
    ${picture(product)}
    <span class="title">${product.title}</span>
    <span class="details"><span>${departmentOf(product)}</span> <b>${priceOf(product)}</b></span>
  </a></li>`;

const shelf = ({ shelf: name, id, items }) => html`
  <section id="${name}">
    <header>
      <h2>${HEADINGS[name]}</h2>
      ${name === "for-you" && html`<a href="/browse">See all</a>`}
      ${name === "catalogue" && html`<p>Recommendations are unavailable just now.</p>`}
    </header>
    <ul class="cards">${items.map((product) => card(product, id))}</ul>
  </section>`;

export const home = (shelves) => ({
  title: "Home",
  body: html`
    <div class="banner">
      <h1>Things for the home, and beyond it</h1>
      <p>Open a few products and come back. The shelves follow what you look at.</p>
    </div>
    ${shelves.map(shelf)}`,
});

export const browse = (shelves, number, isLast) => ({
  title: `Page ${number}`,
  body: html`
    ${shelves.map(shelf)}
    <nav class="pages" aria-label="Pages">
      ${number > 1 && html`<a href="/browse?page=${number - 1}">Previous</a>`}
      <span>Page ${number}</span>
      ${!isLast && html`<a href="/browse?page=${number + 1}">Next</a>`}
    </nav>`,
});

export const product = (shown, shelves, recommendation, order) => ({
  title: shown.title,
  body: html`
    <article>
      ${picture(shown)}
      <form method="post" action="/buy">
        <p class="department">${departmentOf(shown)} · ${shown.fields.brand}</p>
        <h1>${shown.title}</h1>
        <p class="price">${priceOf(shown)}</p>
        <input type="hidden" name="item" value="${shown.item}">
        <input type="hidden" name="from" value="${recommendation}">
        <input type="hidden" name="order" value="${order}">
        <button class="primary">Buy now</button>
        <p>Nothing is charged or shipped.</p>
      </form>
    </article>
    ${shelves.map(shelf)}`,
});

export const thanks = (bought, shelves) => ({
  title: "Thank you",
  body: html`
    <div class="banner"><h1>Thank you</h1><p>You bought the ${bought.title} for ${priceOf(bought)}.</p></div>
    ${shelves.map(shelf)}`,
});

export const notFound = () => ({ title: "Not found", body: html`<div class="banner"><h1>No such page</h1></div>` });

const account = (user) =>
  user
    ? html`<form method="post" action="/sign-out"><span>Signed in as <b>${user}</b></span><button>Sign out</button></form>`
    : html`<form method="post" action="/sign-in">
        <input name="user" aria-label="User" placeholder="User, such as u1" required pattern="[\\w\\-]{1,64}">
        <button>Sign in</button>
      </form>`;

export const layout = ({ title, body }, { user }) => html`<!doctype html>
<html lang="en">
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · Example Shop</title>
  <link rel="stylesheet" href="/style.css">
  <p class="notice">This shop's products, prices and customers are simulated.</p>
  <header class="top">
    <nav><a class="name" href="/">Example Shop</a> <a href="/browse">Browse</a></nav>
    ${account(user)}
  </header>
  <main>${body}</main>
</html>`;
