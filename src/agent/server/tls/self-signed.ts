import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { X509Certificate } from 'node:crypto';
import type { Logger } from '../../log.js';
import { certificateFiles } from './files.js';
import { keyPair, validityOf, writePrivately } from './key-pair.js';
import type { CertificateSource, KeyPair } from './key-pair.js';
import { generateKey, selfSignedCertificate } from './x509.js';
import { repeat } from '../../async.js';

const HOUR_MS = 3600_000;
const LIFETIME_MS = 365 * 24 * HOUR_MS;
const RENEW_AHEAD_MS = 30 * 24 * HOUR_MS;

function storedPair(certFile: string, keyFile: string): KeyPair | undefined {
  try {
    return keyPair(readFileSync(certFile, 'utf8'), readFileSync(keyFile, 'utf8'));
  } catch {
    return undefined;
  }
}

/** A certificate that an authority signed is its owner's to renew, even under these names. */
function needsRenewal(pair: KeyPair): boolean {
  const { subject, issuer } = new X509Certificate(pair.cert);
  return subject === issuer && validityOf(pair).toMs - Date.now() < RENEW_AHEAD_MS;
}

/** `kubelet.crt` and `kubelet.key` in the directory, made if they are missing or about to expire. */
export function selfSigned(
  directory: string,
  nodeName: string,
  addresses: () => readonly string[],
  log: Logger,
): CertificateSource {
  const certFile = join(directory, 'kubelet.crt');
  const keyFile = join(directory, 'kubelet.key');
  const renewIfDue = () => {
    const stored = storedPair(certFile, keyFile);
    if (stored && !needsRenewal(stored)) return;
    const key = generateKey();
    const now = Date.now();
    const validity = { from: new Date(now - HOUR_MS), to: new Date(now + LIFETIME_MS) };
    const names = [...new Set([nodeName, ...addresses()])];
    writePrivately(keyFile, key);
    writePrivately(certFile, selfSignedCertificate(key, nodeName, names, validity));
    log.info('Made a self-signed serving certificate', { file: certFile });
  };

  renewIfDue();
  const files = certificateFiles(certFile, keyFile, log);
  const complain = (error: unknown) => log.warn('Could not renew the certificate', { error });
  return {
    current: () => files.current(),
    maintain: (signal) => repeat(HOUR_MS, signal, renewIfDue, complain),
  };
}
