import { expect, test } from 'vitest'
import { readSheet } from '../../sinks/labels/sheet.ts'

const read = (content: string | Buffer) =>
  readSheet(Buffer.from(content)).map(({ naming, labels }) => [naming.device_id, Object.fromEntries(labels)])

test.each<[string, string | Buffer]>([
  ['clean', 'device_id,site,cost_centre\n007,"Köln, Süd",A;1\nb,,\n'],
  ['Excel', '\uFEFFsep=;\r\n"Device ID";Site;Cost centre;;\r\n;;;;\r\n007;Köln, Süd;"A;1";;\r\nb\r\n\r\n'],
  ['Unicode text', Buffer.from('\uFEFFDEVICE_ID\tSITE\tCOST-CENTRE\r\n007\tKöln, Süd\tA;1\r\nb\t\t', 'utf16le')],
  ['typed', 'Our "robots\r\rrobot , site, cost_centre\r 007 , "Ko\u0308ln, Süd", A;1\rb,,'],
])('a %s file gives the same labels', (_, content) => {
  expect(read(content)).toEqual([
    ['007', { site: 'Köln, Süd', cost_centre: 'A;1' }],
    ['b', { site: '', cost_centre: '' }],
  ])
})

test.each<[string | Buffer, RegExp]>([
  ['', /No header/],
  ['name,site\na,b', /No header/],
  ['device_id,tenant\na,b', /Line 1: no column holds a label/],
  ['device_id,Site,site\n', /two columns mean site/],
  ['title\ndevice_id,site\na,Köln, Süd', /Line 3: "Süd" stands under no column/],
  ['device_id,site\na,"open\nb,c', /not valid CSV/],
  [Buffer.from('device_id,site\na,Köln', 'latin1'), /Line 2 is not UTF-8/],
])('%j is refused with its cause', (content, message) => {
  expect(() => read(content)).toThrow(message)
})
