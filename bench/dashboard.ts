import { readFileSync } from 'node:fs'

interface Dashboard {
  readonly panels: readonly { readonly title: string; readonly targets: readonly [{ readonly rawSql: string }] }[]
  readonly templating: { readonly list: readonly { readonly query: string }[] }
}

/** The values of the dashboard's variables: `all`, or a name in hexadecimal. */
export type Choice = Readonly<Record<'tenant' | 'site', string>>

export const fleetDashboard: Dashboard = JSON.parse(
  readFileSync(new URL('../compose/grafana/dashboards/fleet.json', import.meta.url), 'utf8'),
)

/** Each panel's title and SQL, as Grafana's ClickHouse data source expands it. Times are Unix seconds. */
export function panelQueries(from: number, to: number, choice: Choice): [string, string][] {
  const values: Record<string, string> = { __fromTime: `toDateTime(${from})`, __toTime: `toDateTime(${to})`, ...choice }
  return fleetDashboard.panels.map(({ title, targets: [{ rawSql }] }) => [
    title,
    rawSql
      .replace(/\$__timeFilter\((\w+)\)/g, '$1 >= $$__fromTime AND $1 <= $$__toTime')
      .replace(/\$(\w+)/g, (variable, name: string) => values[name] ?? variable),
  ])
}
