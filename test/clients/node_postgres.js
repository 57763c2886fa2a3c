// Takes the manual's snippet as its argument, and the connection from the PG* variables.
"use strict";

const assert = require("node:assert/strict");
const { Client } = require("pg");

async function followTheManual(client, snippet) {
  const AsyncFunction = followTheManual.constructor;
  const run = new AsyncFunction("client", `${snippet}; return { id, order };`);
  const { id, order } = await run(client);
  assert.ok(BigInt(id) > BigInt(Number.MAX_SAFE_INTEGER));
  assert.deepEqual(order, { id, item: "tea" });
}

// Each id as the driver, JSON and the text recipe deliver it, beside its digits.
async function drawIds(client, layout) {
  const { rows } = await client.query(
    `SELECT id, id::text AS digits, to_json(id) AS number, to_json(id::text) AS string
     FROM (SELECT snowflake_id($1) AS id FROM generate_series(1, 1000)) AS ids`,
    [layout],
  );
  assert.equal(rows.length, 1000);
  return rows;
}

async function main() {
  const client = new Client();
  await client.connect();
  try {
    await followTheManual(client, process.argv[2]);

    const wide = await drawIds(client, "default");
    assert.ok(wide.every((row) => row.id === row.digits && row.string === row.digits));
    assert.ok(wide.some((row) => BigInt(row.number) !== BigInt(row.digits)));

    const narrow = await drawIds(client, "js");
    assert.ok(narrow.every((row) => String(row.number) === row.digits));
    assert.ok(narrow.every((row) => Number.isSafeInteger(Number(row.id))));
    console.log("exact");
  } finally {
    await client.end();
  }
}

main();
