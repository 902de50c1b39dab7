// Rewrites the answers in the .txt files beside this one with Node's own:
//
//     TZ=UTC node record.mjs
//
// A case is an expression on one line. Its answer follows, behind "  => ".
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

const folder = new URL('.', import.meta.url);
for (const name of readdirSync(folder).filter((file) => file.endsWith('.txt'))) {
  const file = new URL(name, folder);
  let text = '';
  for (const line of readFileSync(file, 'utf8').split('\n')) {
    if (line === '' || line.startsWith('  => ')) continue;
    const answer = await (0, eval)(`(async () => (${line}))()`).then(JSON.stringify, (error) => `throws ${error.name}`);
    text += `${line}\n  => ${answer}\n`;
  }
  writeFileSync(file, text);
}
