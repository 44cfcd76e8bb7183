import { isUtf8 } from 'node:buffer'

/** Undefined when the bytes are not UTF-8. */
export function utf8Text(bytes: Buffer): string | undefined {
  const text = bytes.toString()
  // Bad bytes become U+FFFD, so text without one needs no second look.
  return text.includes('\ufffd') && !isUtf8(bytes) ? undefined : text
}
