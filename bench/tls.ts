import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Wanted } from '../compose/launcher/launch.ts'
import { runToEnd } from '../compose/launcher/logged-run.ts'
import { systemProgram } from '../compose/launcher/packages.ts'
import { LOOPBACK, randomPort } from '../compose/launcher/ports.ts'
import type { Rig } from './rig.ts'

const SELF_SIGNED = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=bench
  -addext subjectAltName=IP:${LOOPBACK} -keyout key.pem -out certificate.pem`

/** TLS listeners for Mosquitto and Kafka, and the settings that lead to them. The embedded ClickHouse has none. */
export class TlsListeners {
  #certificate = ''
  #mqttPort = 0

  async wanted(dir: string): Promise<Wanted> {
    const openssl = await systemProgram('openssl')
    const program = { ...openssl, args: SELF_SIGNED.split(/\s+/) }
    await runToEnd('No certificate was made', program, { cwd: dir, logFile: join(dir, 'openssl.log') })
    const [key, certificate, both] = [join(dir, 'key.pem'), join(dir, 'certificate.pem'), join(dir, 'both.pem')]
    await writeFile(both, [await readFile(key), await readFile(certificate)])
    this.#certificate = certificate
    this.#mqttPort = await randomPort()
    return {
      mosquitto: { config: [`listener ${this.#mqttPort} ${LOOPBACK}`, `certfile ${certificate}`, `keyfile ${key}`] },
      kafka: { listeners: { TLS: 'SSL' }, properties: { 'ssl.keystore.type': 'PEM', 'ssl.keystore.location': both } },
    }
  }

  settings({ servers }: Rig): Record<string, string> {
    return {
      MQTT_URL: `mqtts://${LOOPBACK}:${this.#mqttPort}`,
      MQTT_CA_FILE: this.#certificate,
      KAFKA_BROKERS: servers.kafka[0]?.listeners.TLS ?? '',
      KAFKA_CA_FILE: this.#certificate,
    }
  }
}
