import { expect, test } from 'vitest'
import { parseEnvFile } from '../../runtime/env-file.ts'

test.each([
  ['A=r/#,sys/#', 'r/#,sys/#'],
  ['A=#', '#'],
  ['A=pa#ss # the old one', 'pa#ss'],
  ['A= # unset', ''],
  ['export A = b c\t', 'b c'],
  ['A=x=="y"', 'x=="y"'],
  ["A=it's", "it's"],
  ['A=" a # b " # why', ' a # b '],
  [`A='"$HOME"'`, '"$HOME"'],
  ['A="C:\\new\\ca.pem"', 'C:\\new\\ca.pem'],
  ['A=""', ''],
  ['A="-----BEGIN\r\n\r\n# B=2\r\nEND-----"', '-----BEGIN\n\n# B=2\nEND-----'],
  ['A=1\nA=2', '2'],
  [' \n\tA=1\n  # A=2\n\t', '1'],
])('%j gives %j, and leaves its neighbours alone', (line, A) => {
  for (const end of ['\n', '\r\n', '\r']) {
    expect(parseEnvFile(['FIRST=1', line, 'LAST=2'].join(end))).toEqual({ FIRST: '1', A, LAST: '2' })
  }
})

test.each([
  ['A: S3CRET', 'line 2 is neither NAME=value'],
  ['set A=S3CRET', 'line 2 is neither NAME=value'],
  ['=S3CRET', 'line 2 is neither NAME=value'],
  ['A="S3CRET', 'line 2 opens a value with "'],
  ["A='S3CRET", "line 2 opens a value with '"],
  ['A="S3"CRET"', 'line 2 opens a value with "'],
])('%j is refused by its line, and not quoted', (line, sentence) => {
  const parse = () => parseEnvFile(`FIRST=1\n${line}\nLAST="2"\n`)
  expect(parse).toThrow(sentence)
  expect(parse).not.toThrow('S3')
})
