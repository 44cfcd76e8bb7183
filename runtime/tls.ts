import { createPrivateKey, X509Certificate } from 'node:crypto'
import { type ConnectionOptions, checkServerIdentity } from 'node:tls'
import { messageOf, UsageError } from './errors.ts'
import { oneOf, text } from './parsers.ts'
import { optionalSetting, orFile, type Parser, type Setting, setting } from './settings.ts'

export type TlsOptions = Pick<
  ConnectionOptions,
  'ca' | 'cert' | 'key' | 'passphrase' | 'rejectUnauthorized' | 'checkServerIdentity'
>

interface TlsValues {
  CA: string | undefined
  CERT: string | undefined
  KEY: string | undefined
  KEY_PASSWORD: string | undefined
  TLS_VERIFY: 'full' | 'ca' | 'none'
}
type Named<Prefix extends string> = { readonly [Name in keyof TlsValues as `${Prefix}_${Name}`]: TlsValues[Name] }
type Declared<Prefix extends string> = {
  [Name in keyof TlsValues as `${Prefix}_${Name}`]: Setting<TlsValues[Name]>
}

/** Node.js would skip text that is no certificate, and then distrust every server. */
export const certificates: Parser<string> = (pem) => {
  try {
    new X509Certificate(pem)
    return pem
  } catch {
    throw new Error('must hold certificates in PEM form (a path belongs in the setting that ends in _FILE)')
  }
}

/** The same five settings for each server. */
export function tlsSettings<Prefix extends string>(prefix: Prefix): Declared<Prefix> {
  const declared = {
    CA: orFile(optionalSetting('PEM certificates to trust in place of the public authorities.', certificates)),
    CERT: orFile(optionalSetting('A PEM client certificate, followed by any intermediate ones.', certificates)),
    KEY: orFile(optionalSetting("The client certificate's PEM key.", text)),
    KEY_PASSWORD: orFile(optionalSetting("That key's password, if it has one.", text)),
    TLS_VERIFY: setting(
      "What to check of the server's certificate: full, ca (not its host name) or none.",
      oneOf('full', 'ca', 'none'),
      'full',
    ),
  }
  return Object.fromEntries(
    Object.entries(declared).map(([name, one]) => [`${prefix}_${name}`, one]),
  ) as Declared<Prefix>
}

function valuesOf<Prefix extends string>(prefix: Prefix, settings: Named<Prefix>): TlsValues {
  const names = Object.keys(tlsSettings('')).map((name) => name.slice(1))
  return Object.fromEntries(names.map((name) => [name, Reflect.get(settings, `${prefix}_${name}`)])) as never
}

export function tlsOptions<Prefix extends string>(prefix: Prefix, settings: Named<Prefix>): TlsOptions {
  const { CA, CERT, KEY, KEY_PASSWORD, TLS_VERIFY } = valuesOf(prefix, settings)
  return {
    ca: CA,
    cert: CERT,
    key: KEY,
    passphrase: KEY_PASSWORD,
    rejectUnauthorized: TLS_VERIFY !== 'none',
    checkServerIdentity: TLS_VERIFY === 'full' ? checkServerIdentity : () => undefined,
  }
}

/** `whyPlain` names the setting that turns TLS off, when it is off. Whoever gives certificates expects encryption. */
export function checkTls<Prefix extends string>(prefix: Prefix, settings: Named<Prefix>, whyPlain?: string): void {
  const { CA, CERT, KEY, KEY_PASSWORD } = valuesOf(prefix, settings)
  if (whyPlain && (CA || CERT)) {
    throw new UsageError(`${prefix}_${CA ? 'CA' : 'CERT'} is set, but ${whyPlain}, so nothing would be encrypted.`)
  }
  if (!CERT && !KEY) return
  if (!CERT || !KEY) throw new UsageError(`${prefix}_CERT and ${prefix}_KEY must be set together.`)
  let matches: boolean
  try {
    matches = new X509Certificate(CERT).checkPrivateKey(createPrivateKey({ key: KEY, passphrase: KEY_PASSWORD }))
  } catch {
    throw new UsageError(
      KEY.includes('ENCRYPTED')
        ? `${prefix}_KEY is encrypted, and ${prefix}_KEY_PASSWORD does not open it.`
        : `${prefix}_KEY must hold a private key in PEM form (a path belongs in ${prefix}_KEY_FILE).`,
    )
  }
  if (!matches) throw new UsageError(`${prefix}_KEY is not the key of the certificate in ${prefix}_CERT.`)
}

const UNTRUSTED = /SELF_SIGNED_CERT|^UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|^CERT_(UNTRUSTED|SIGNATURE_FAILURE)/
const INVALID = /^CERT_|^INVALID_(CA|PURPOSE)$|^PATH_LENGTH_EXCEEDED$/

/**
 * The alert with which a server turned the handshake down. It is read from the text: when a write meets it, the code
 * is only EPROTO. An `internal error` is the server's own trouble, and may pass.
 */
export function tlsAlert(error: unknown): string | undefined {
  return /(?:tlsv13?|sslv3|ssl\/tls) alert (?!internal error)([a-z ]+)/.exec(messageOf(error))?.[1]
}

/** Completes "The server ...", for a TLS error that trying again will not cure. */
export function tlsFault(prefix: string, error: unknown): string | undefined {
  const code = error instanceof Error ? String(Reflect.get(error, 'code')) : ''
  if (UNTRUSTED.test(code)) {
    return `has a certificate that is not trusted (${messageOf(error)}): give its authority in ${prefix}_CA_FILE`
  }
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    const { host, cert } = error as { host: string; cert: { subjectaltname?: string; subject?: { CN?: string } } }
    return `has a certificate for ${cert.subjectaltname ?? JSON.stringify(cert.subject?.CN)}, not for ${host}`
  }
  if (INVALID.test(code)) return `has a certificate that is not valid (${messageOf(error)})`
  const alert = tlsAlert(error)
  if (!alert) return undefined
  if (!/certificate|unknown ca|handshake failure|access denied|decrypt/.test(alert)) return `refused TLS (${alert})`
  return `wants a client certificate that it trusts (${alert}): check ${prefix}_CERT_FILE and ${prefix}_KEY_FILE`
}
