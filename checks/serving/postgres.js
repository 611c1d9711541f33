// A real PostgreSQL on loopback, in a temporary folder.

import { execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { freePort, start } from "./processes.js";

const DEBIAN = "/usr/lib/postgresql";
const programOf = (name) =>
  existsSync(DEBIAN) ? join(DEBIAN, `${Math.max(...readdirSync(DEBIAN))}`, "bin", name) : name;
const idOf = (flag) => Number(execFileSync("id", [flag, "nobody"]));
/** PostgreSQL refuses to run as root. */
const user = process.getuid() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : {};
const asUser = { ...user, cwd: tmpdir() };
const latest = new Map();

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "recsmith-postgres-"));
  if (user.uid) chownSync(folder, user.uid, user.gid);
  return folder;
}

async function run(folder, port) {
  const settings = ["-D", folder, "-h", "127.0.0.1", "-p", `${port}`, "-k", ""];
  const args = ["-c", 'exec "$0" "$@" 2>&1', programOf("postgres"), ...settings];
  const server = await start("sh", args, /ready to accept (read-only )?connections/, asUser);
  const url = `postgres://shop@127.0.0.1:${port}/postgres`;
  latest.set(folder, server);
  return {
    ...server,
    folder,
    port,
    url,
    again: () => run(folder, port),
    /** Gives the rows of the last statement. Each goes by itself, since some may not be in a transaction. */
    async sql(...statements) {
      const client = new pg.Client(url);
      await client.connect();
      try {
        let rows;
        for (const statement of statements) ({ rows } = await client.query(statement));
        return rows;
      } finally {
        await client.end();
      }
    },
    /** Kills all its processes. It is stopped first, so that it neither starts another nor tidies up. */
    crash() {
      server.signal("SIGSTOP");
      const children = execFileSync("pgrep", ["-P", `${server.pid}`], { encoding: "utf8" });
      for (const pid of children.trim().split("\n")) process.kill(Number(pid), "SIGKILL");
      return server.stop("SIGKILL");
    },
    async startStandby() {
      const copy = newFolder();
      execFileSync(programOf("pg_basebackup"), ["-d", url, "-D", copy, "-R", "-c", "fast", "--no-sync"], asUser);
      return run(copy, await freePort());
    },
  };
}

/** Its order of text is not that of bytes, as in most databases. */
export async function startPostgres() {
  const folder = newFolder();
  const locale = ["-E", "UTF8", "--locale", "C", "--locale-provider", "icu", "--icu-locale", "en"];
  execFileSync(programOf("initdb"), ["-D", folder, "-U", "shop", "-A", "trust", "--no-sync", ...locale], asUser);
  return run(folder, await freePort());
}

/** A server that is only killed leaves its shared memory behind. */
export async function removePostgres() {
  for (const [folder, server] of latest) {
    await server.stop("SIGQUIT");
    rmSync(folder, { recursive: true, force: true });
  }
  latest.clear();
}
