import { errorCode } from '../policy/yaml/file-problem.ts';

const REASONS: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'the connection was refused',
  ECONNRESET: 'the connection was cut',
  ENOTFOUND: 'the name does not resolve',
  EAI_AGAIN: 'the name could not be looked up',
  EPROTO: 'the TLS handshake failed',
  ETIMEDOUT: 'it gave no answer in time',
};

/** Only the error's code is used: its message can hold a proxy's or a mistyped URL's credentials. */
export function whyUnreachable(error: unknown): { reason: string; isCertificate: boolean } {
  const code = errorCode(error) ?? 'no connection could be made';
  const isCertificate = /CERT|SIGNATURE/.test(code);
  return {
    reason: isCertificate ? `its certificate is not trusted (${code})` : (REASONS[code] ?? code),
    isCertificate,
  };
}
