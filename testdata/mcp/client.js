// Drives `run mcp` with the official TypeScript client: node client.js RUN SPACE URL
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const [command, space, url] = process.argv.slice(2);

async function connect() {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command, args: ['mcp', '--timeout', '3600'], env: process.env }));
  return client;
}

let client = await connect();
const run = (script, options) => client.callTool({ name: 'run', arguments: { script, space } }, undefined, options);

/** Starts a script that holds the space for ever, and resolves when it is running. */
async function startEndless(options) {
  const server = createServer((_request, response) => response.end()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const started = once(server, 'request');
  const ended = assert.rejects(run(`await pageInfo(); await serverFetch('http://127.0.0.1:${server.address().port}/'); for (;;) {}`, options));
  await started;
  server.close();
  return { ended };
}

async function assertSpaceIsFree() {
  assert.deepEqual((await run('return (await pageInfo()).title')).content, [{ type: 'text', text: '"Shop"' }]);
}

const { tools } = await client.listTools();
assert.deepEqual(tools.map(({ name }) => name).sort(), ['help', 'run']);
assert.deepEqual(tools.find(({ name }) => name === 'run').inputSchema.required, ['script']);
assert.match((await client.callTool({ name: 'help' })).content[0].text, /snapshotText/);

const shot = await run(`await openOrReuseTab(${JSON.stringify(url)}); await captureScreenshot()`);
const image = shot.content.find(({ type }) => type === 'image');
assert.equal(image.mimeType, 'image/png');
assert.equal(Buffer.from(image.data, 'base64').toString('latin1', 1, 4), 'PNG');

const failed = await run('throw new Error("oops")');
assert.equal(failed.isError, true);
assert.match(failed.content[0].text, /oops/);

const cancel = new AbortController();
const cancelled = await startEndless({ signal: cancel.signal });
cancel.abort();
await cancelled.ended;
await assertSpaceIsFree();

const abandoned = await startEndless();
await client.close();
await abandoned.ended;
client = await connect();
await assertSpaceIsFree();
await client.close();
console.log('passed');
