"use strict";

// Runs the SQL on standard input in a new PGlite, and prints the rows of its last statement.
const { readFileSync } = require("node:fs");
const { PGlite } = require("@electric-sql/pglite");

async function main() {
  const db = new PGlite();
  const results = await db.exec(readFileSync(0, "utf8"));
  console.log(JSON.stringify(results.at(-1).rows));
  await db.close();
}

main();
