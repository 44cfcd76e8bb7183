import { expect, test } from 'vitest'
import { reconcileSettings } from '../../control/reconcile/settings.ts'
import { readSettings } from '../../runtime/settings.ts'

const valid = {
  RECONCILE_URL: 'https://{device_id}.robots.example/tasks/{task_id}?site={tenant_id}',
  RECONCILE_STATUS_PATH: 'data.0.status',
  RECONCILE_STATUS_MAP: '1 = Running,-1=failed,',
}
const words = { task_id: 't 1', device_id: 'amr-1', tenant_id: 'a&b', region: '', ip: 'fd00::7', hostname: '' }
const read = (changes = {}) => readSettings(reconcileSettings, { ...valid, ...changes })

test('a template puts each word in its own place', () => {
  expect(read().RECONCILE_URL.fill(words).href).toBe('https://amr-1.robots.example/tasks/t%201?site=a%26b')
  expect(read({ RECONCILE_URL: 'http://{ip}:81/{task_id}' }).RECONCILE_URL.fill(words).host).toBe('[fd00::7]:81')
  expect(() => read().RECONCILE_URL.fill({ ...words, device_id: 'other.example#' })).toThrow('{device_id}')
  expect(read({ RECONCILE_URL: 'http://gateway/{ip}/{task_id}' }).RECONCILE_URL.robotChoosesHost).toBe(false)
  expect(Object.fromEntries(read().RECONCILE_STATUS_MAP)).toEqual({ 1: 'running', '-1': 'failed' })
})

test.each([
  ['RECONCILE_URL', '', 'must be set'],
  ['RECONCILE_URL', 'http://robot/tasks/{id}', 'may only use the placeholders'],
  ['RECONCILE_URL', 'http://robot/tasks', '{task_id} after the host'],
  ['RECONCILE_URL', 'http://robot:{ip}/{task_id}', 'a fixed port'],
  ['RECONCILE_URL', 'http://robot:80{ip}/{task_id}', 'a fixed port'],
  ['RECONCILE_URL', 'http://user:secret@robot/{task_id}', 'no password'],
  ['RECONCILE_URL', 'robot/{task_id}', 'must be like http://'],
  ['RECONCILE_STATUS_PATH', '$.data[0].status', 'with dots between them'],
  ['RECONCILE_STATUS_MAP', '', 'must be set'],
  ['RECONCILE_STATUS_MAP', '1=done', 'each status one of'],
  ['RECONCILE_STATUS_MAP', '1=failed,1=completed', 'twice'],
  ['RECONCILE_NETWORKS', '10.0.0.0/33', 'addresses or networks'],
  ['RECONCILE_NETWORKS', '10.0.0.0/', 'addresses or networks'],
])('%s=%s is refused', (name, value, message) => {
  expect(() => read({ [name]: value })).toThrow(message)
})
