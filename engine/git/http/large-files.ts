import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createDeflate, createInflate, inflateSync } from 'node:zlib';
import { loosePath } from '../object-size.ts';
import { entryAt, ID_BYTES, TYPES } from '../pack.ts';
import { LIMITS } from '../tree.ts';

const LARGE_BYTES = LIMITS.fileMebibytes * 2 ** 20;
const COUNT_AT = 8;
const ENTRIES_AT = 12;
const PACK_BAND = 1;
const LINE_BYTES = 65_515;
const STREAMING = { chunkSize: 2 ** 18 };

/**
 * isomorphic-git unpacks each object of a fetch in memory. This streams the files that are too large to be read into
 * loose objects, and gives the reply without them. A reply that it cannot take apart is left for the library to judge.
 */
export async function setLargeFilesAside(reply: Buffer, gitdir: string, signal?: AbortSignal): Promise<Buffer> {
  try {
    const { pack, otherLines } = takeApart(reply);
    const lighter = await withoutLargeFiles(pack, gitdir, signal);
    return lighter ? Buffer.concat([...otherLines, ...linesOf(lighter)]) : reply;
  } catch {
    signal?.throwIfAborted();
    return reply;
  }
}

/** Each line starts with its length, in four hexadecimal digits. A length below that has no content. */
function takeApart(reply: Buffer): { pack: Buffer; otherLines: Buffer[] } {
  const parts: Buffer[] = [];
  const otherLines: Buffer[] = [];
  for (let at = 0; at < reply.length; ) {
    const line = reply.subarray(at, at + Math.max(4, Number.parseInt(reply.toString('latin1', at, at + 4), 16)));
    if (line.length === 0) throw new RangeError('a line has no length');
    if (line[4] === PACK_BAND) parts.push(line.subarray(5));
    else otherLines.push(line);
    at += line.length;
  }
  return { pack: Buffer.concat(parts), otherLines };
}

function* linesOf(pack: Buffer): Iterable<Buffer> {
  for (let at = 0; at < pack.length; at += LINE_BYTES) {
    const part = pack.subarray(at, at + LINE_BYTES);
    yield* [Buffer.from((part.length + 5).toString(16).padStart(4, '0')), Buffer.of(PACK_BAND), part];
  }
}

/** `undefined` if the pack is to stay as it is. */
async function withoutLargeFiles(pack: Buffer, gitdir: string, signal?: AbortSignal): Promise<Buffer | undefined> {
  const count = pack.readUInt32BE(COUNT_AT);
  const kept: Buffer[] = [];
  for (let i = 0, at = ENTRIES_AT; i < count; i++) {
    const { type, size, dataAt } = entryAt(pack, at);
    // Taking an entry out would shift the base of such a delta.
    if (type === TYPES.offsetDelta) return undefined;
    const data = pack.subarray(dataAt);
    const isLarge = type === TYPES.blob && size > LARGE_BYTES;
    const end = dataAt + (isLarge ? await storeLoose(data, size, gitdir, signal) : packedLength(data));
    if (!isLarge) kept.push(pack.subarray(at, end));
    at = end;
  }
  if (kept.length === count || !checksumOf(pack.subarray(0, -ID_BYTES)).equals(pack.subarray(-ID_BYTES)))
    return undefined;
  const lighter = Buffer.concat([pack.subarray(0, ENTRIES_AT), ...kept]);
  lighter.writeUInt32BE(kept.length, COUNT_AT);
  return Buffer.concat([lighter, checksumOf(lighter)]);
}

const checksumOf = (bytes: Buffer): Buffer => createHash('sha1').update(bytes).digest();

/** Only unpacking tells where an entry ends. Node's types do not know the result of `info`. */
function packedLength(data: Buffer): number {
  const result: unknown = inflateSync(data, { info: true, maxOutputLength: LARGE_BYTES });
  return (result as { engine: { bytesWritten: number } }).engine.bytesWritten;
}

/** Gives the number of bytes of `data` that the file took. */
async function storeLoose(data: Buffer, size: number, gitdir: string, signal?: AbortSignal): Promise<number> {
  const hash = createHash('sha1');
  const inflate = createInflate(STREAMING);
  async function* object() {
    const header = Buffer.from(`blob ${size}\0`);
    hash.update(header);
    yield header;
    for await (const chunk of inflate.end(data)) {
      hash.update(chunk);
      yield chunk;
    }
  }
  const unnamed = join(gitdir, 'large-file');
  await pipeline(object, createDeflate({ ...STREAMING, level: 1 }), createWriteStream(unnamed), { signal });
  const file = loosePath(gitdir, hash.digest('hex'));
  await mkdir(dirname(file), { recursive: true });
  await rename(unnamed, file);
  return inflate.bytesWritten;
}
