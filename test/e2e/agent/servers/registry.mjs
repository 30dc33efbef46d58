// registry.mjs PORT USER PASSWORD: serves the lab's image, under any name, to that login alone.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';

const [port, user, password] = process.argv.slice(2);
const login = `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
const blobs = new Map();

function store(type, content) {
  const digest = `sha256:${createHash('sha256').update(content).digest('hex')}`;
  const descriptor = {
    mediaType: `application/vnd.oci.image.${type}`,
    digest,
    size: content.length,
  };
  blobs.set(digest, { ...descriptor, content });
  return descriptor;
}

// A label makes it an image of its own, so that pulling it leaves the lab's image as it is.
const base = JSON.parse(readFileSync('/run/image/config.json', 'utf8'));
const labelled = { ...base, config: { ...base.config, Labels: { private: 'true' } } };
const config = store('config.v1+json', JSON.stringify(labelled));
const layers = [store('layer.v1.tar', readFileSync('/run/image/layer.tar'))];
const manifest = store('manifest.v1+json', JSON.stringify({ schemaVersion: 2, config, layers }));

createServer((request, response) => {
  if (request.headers.authorization !== login) {
    return response.writeHead(401, { 'www-authenticate': 'Basic realm="lab"' }).end();
  }
  const blob = blobs.get(request.url.split('/').at(-1)) ?? blobs.get(manifest.digest);
  response.writeHead(200, {
    'content-type': blob.mediaType,
    'content-length': blob.size,
    'docker-content-digest': blob.digest,
  });
  response.end(blob.content);
}).listen(Number(port), '127.0.0.1');
