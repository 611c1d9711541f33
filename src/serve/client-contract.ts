// The client's types are written by hand, so that they need no zod. This file compiles only while they are the schemas'.

import type { z } from "zod";
import type { Client, ItemEdit, UserEdit, UserEvent } from "../client/index.ts";
import type { statsQuery } from "../online/lists/stats.ts";
import type { BATCHED, REPLIES, REQUESTS } from "./schemas.ts";

/**
 * What a type says of JSON, in a form in which assignability both ways is equality. An optional field is made required
 * and marked, since one that only one side has would otherwise pass.
 */
type Shape<Type> = unknown extends Type
  ? "anything"
  : Type extends bigint | undefined
    ? never
    : Type extends string | number | boolean | null | Date
      ? Type
      : Type extends readonly (infer Element)[]
        ? { list: Shape<Element> }
        : {
            names: keyof Fields<Type>;
            fields: Fields<Type>;
            others: string extends keyof Type ? Shape<Type[string & keyof Type]> : "none";
          };

type Fields<Type> = {
  -readonly [Name in keyof Type as string extends Name ? never : Name]-?: {
    optional: undefined extends Type[Name] ? true : false;
    value: Shape<Type[Name]>;
  };
};

type Same<A, B> = [Shape<A>, Shape<B>] extends [Shape<B>, Shape<A>] ? true : false;
type Holds<_Claim extends true> = never;

type Takes<Method extends keyof Client, Schema> = Same<Parameters<Client[Method]>[0], z.input<Schema>>;
type Gives<Method extends keyof Client, Name extends keyof typeof REPLIES> = Same<
  Awaited<ReturnType<Client[Method]>>,
  z.output<(typeof REPLIES)[Name]>
>;

export type Contract = [
  Holds<Takes<"recommend", typeof REQUESTS.recommend>>,
  Holds<Takes<"similar", typeof REQUESTS.similar>>,
  Holds<Takes<"rank", typeof REQUESTS.rank>>,
  Holds<Takes<"page", typeof REQUESTS.page>>,
  Holds<Takes<"stats", typeof statsQuery>>,
  Holds<Takes<"predict", typeof REQUESTS.rows>>,
  Holds<Takes<"features", typeof REQUESTS.rows | typeof REQUESTS.listFeatures>>,
  Holds<Takes<"mergeUsers", typeof REQUESTS.merge>>,
  Holds<Same<UserEvent, z.input<typeof BATCHED.events>>>,
  Holds<Same<ItemEdit, z.input<typeof BATCHED.items>>>,
  Holds<Same<UserEdit, z.input<typeof BATCHED.users>>>,
  Holds<Gives<"recommend" | "similar" | "rank", "list">>,
  Holds<Gives<"page", "page">>,
  Holds<Gives<"stats", "stats">>,
  Holds<Gives<"predict", "predictions">>,
  Holds<Gives<"features", "features">>,
  Holds<Gives<"sendEvents" | "editItems" | "hideItem" | "editUsers" | "mergeUsers" | "deleteUser", "receipt">>,
  Holds<Gives<"getItem", "item">>,
  Holds<Gives<"sampleUsers", "users">>,
  Holds<Gives<"getUser", "user">>,
  Holds<Gives<"exportUser", "export">>,
  Holds<Gives<"health", "health">>,
];
