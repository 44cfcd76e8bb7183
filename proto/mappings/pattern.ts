const PLACEHOLDER = /^\{(\w+)\}$/
const REST = '#'

function placeholderOf(level: string): string | undefined {
  return level === REST ? REST : PLACEHOLDER.exec(level)?.[1]
}

/** An MQTT filter whose wildcards may have names, as in `agv/{tenant}/{device}/+/#`. */
export class TopicPattern {
  readonly text: string
  readonly filter: string
  /** `#` is the name of itself. */
  readonly names: readonly string[]
  readonly #levels: readonly string[]

  /** Throws an error that says what is wrong with the text. */
  constructor(text: string) {
    const levels = text.split('/')
    const odd = levels.find((level) => /[{}+#]/.test(level) && level !== '+' && !placeholderOf(level))
    if (odd) throw new Error(`has the level "${odd}": a {name}, + or # must be a whole level between slashes`)
    if (levels.slice(0, -1).includes(REST)) throw new Error('may have # only as its last level')
    if (levels.includes('*')) throw new Error('has the level *, which is no wildcard in MQTT: write + or a {name}')
    if (text.startsWith('$share/')) throw new Error('may not be a shared subscription')
    this.names = levels.flatMap((level) => placeholderOf(level) ?? [])
    const twice = this.names.find((name, index) => this.names.indexOf(name) !== index)
    if (twice) throw new Error(`has {${twice}} twice`)
    this.text = text
    this.filter = levels.map((level) => level.replace(PLACEHOLDER, '+')).join('/')
    this.#levels = levels
  }

  /** The last level that is neither a wildcard nor empty. */
  get lastWord(): string | undefined {
    return this.#levels.findLast((level) => level !== '' && level !== '+' && !placeholderOf(level))
  }

  /** What each name stands for in the topic. Undefined when the topic does not match. */
  match(topic: string): Map<string, string> | undefined {
    const parts = topic.split('/')
    const values = new Map<string, string>()
    for (const [depth, level] of this.#levels.entries()) {
      const part = parts[depth]
      if (level === REST) return depth < parts.length ? values.set(REST, parts.slice(depth).join('/')) : values
      const name = placeholderOf(level)
      if (part === undefined || (!name && level !== '+' && level !== part)) return undefined
      if (name) values.set(name, part)
    }
    return parts.length === this.#levels.length ? values : undefined
  }

  /** The topic with these values in the place of the names. */
  fill(values: ReadonlyMap<string, string>): string {
    const levels = this.#levels.flatMap((level) => {
      const name = placeholderOf(level)
      return name ? (values.get(name) ?? []) : level
    })
    return levels.join('/')
  }
}
